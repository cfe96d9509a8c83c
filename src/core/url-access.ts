import { type AccessLevel, ALLOW, type Verdict } from "./access.ts";

export interface UrlRules {
  access: AccessLevel;
  /** Hosts that the settings name. `*.example.com` covers subdomains. */
  hosts: string[];
  /** What the user has typed in this conversation. */
  typed: string[];
}

/** Only with its scheme: `notes.md` and `run.sh` are host names too. */
const WEB_ADDRESS = /https?:\/\/[\w.:@[\]-]{1,300}(?:[/?#][^<>"`]{0,4096})?/gi;
const BETWEEN_ADDRESSES = /\s|\]\(|(?<=[^!-~])(?=https?:)/i;
/** Chinese has no spaces, so an address may end wherever the script changes, or at a punctuation mark. */
const POSSIBLE_END = /(?<=\p{ASCII})(?=\P{ASCII})|(?=\P{ASCII})(?=\p{P})|$/gu;
const MAX_ENDS = 20;

/**
 * Decides one request on the way to `requested`, which is the URL that the model gave. A model that may reach any
 * host can carry data out in the URL, so a host must be one that the user or the settings named. Redirects go
 * anywhere only from a URL that the user typed in full, since the model has added nothing to that.
 */
export function decideUrl(hop: URL, requested: URL, rules: UrlRules): Verdict {
  const typed = rules.typed.flatMap(addressesIn);
  const isNamed =
    typed.some((url) => url.hostname === hop.hostname || url.href === requested.href) ||
    rules.hosts.some((host) => (host.startsWith("*.") ? hop.hostname.endsWith(host.slice(1)) : hop.hostname === host));
  if (isNamed || rules.access === "full") return ALLOW;
  return {
    verdict: "ask",
    title: { en: "Fetch this address?", zh: "允许访问这个网址吗？" },
    detail: hop.href,
    decider: "admin",
    grant: {
      key: `host ${hop.hostname}`,
      covers: { en: `any address on ${hop.hostname}`, zh: `${hop.hostname} 上的所有网址` },
    },
  };
}

function addressesIn(text: string): URL[] {
  return text
    .split(BETWEEN_ADDRESSES)
    .flatMap((word) => word.match(WEB_ADDRESS) ?? [])
    .flatMap((run) => [...run.matchAll(POSSIBLE_END)].slice(0, MAX_ENDS).map(({ index }) => run.slice(0, index)))
    .flatMap((address) => [address, address.replace(/[).,;:!?'*\]]{1,8}$/, "")])
    .filter((address) => URL.canParse(address))
    .map((address) => new URL(address));
}
