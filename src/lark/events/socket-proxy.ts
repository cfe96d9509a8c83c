import type { Agent } from "node:http";
import { getProxyForUrl } from "proxy-from-env";
import { LOOPBACK } from "../../net/dispatcher.ts";

/** A tunnel, if the environment names a proxy for this address. As for calls, HTTP_PROXY stands in for HTTPS_PROXY. */
export async function proxyAgentFor(socketUrl: string): Promise<Agent | undefined> {
  const { protocol, host, hostname } = new URL(socketUrl);
  if (LOOPBACK.split(",").includes(hostname)) return undefined;
  const proxy = (protocol === "wss:" ? ["https", "http"] : ["http"])
    .map((scheme) => getProxyForUrl(`${scheme}://${host}`))
    .find((address) => address.startsWith("http"));
  return proxy ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy) : undefined;
}
