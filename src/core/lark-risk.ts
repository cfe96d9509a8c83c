import { type Flag, type LarkCall, valuesOf } from "./lark-call.ts";
import { readings } from "./lark-references.ts";

/** `grave` calls are confirmed one by one, at every access level. */
export type Effect = "read" | "write" | "grave";

/** These need no identity and send nothing. */
const MANUALS = /^(skills (list|read)|schema)$/;
const SELF_REPORTS = /^(whoami|auth (status|check|scopes))$/;

const REFUSED: [RegExp, string][] = [
  [/^(config|profile|auth|update|install|doctor|completion)( |$)/, "it manages lark-cli itself"],
  [/^(event( |$)|\S+ \+(watch|subscribe)$)/, "it touches the event stream that Roost depends on"],
  [/^apps \+?(init$|git-credential)/, "it handles git's credentials and runs other programs"],
];

const DESTROYS = /(^|[ ._+-])(delete|remove|clear|trash|overwrite|revert|uninstall|transfer)($|[ ._-])/;
/** Labelled `read`, but they print a secret or make a link that opens something to others. */
const DISCLOSES = /^(apps \+file-sign|base \+record-share-link-create)$/;
const DISCLOSING_FLAGS = new Set(["include-values", "url-only"]);
const EVERYONE_OR_FILE = /id\W{1,9}all\b|@_all|^\s*@/i;
const DESCRIBES_ITSELF = /^print-(.+-)?(schema|template)$/;

/** Flags that say what is written or how the result is shown. Any other flag counts as part of the target. */
const PAYLOAD = new Set([
  ...["text", "markdown", "content", "body", "title", "subject", "summary", "description", "caption", "name"],
  ...["json", "cells", "values", "csv", "range", "start-cell", "pattern", "block-id", "start", "end", "due"],
  ...["file", "image", "video", "video-cover", "audio", "file-key", "msg-type", "doc-format", "idempotency-key"],
  ...["format", "jq", "output", "dry-run"],
]);

export function isManual(name: string): boolean {
  return MANUALS.test(name);
}

export function isSelfReport(name: string): boolean {
  return SELF_REPORTS.test(name);
}

/** Why a command never runs, not even for its help: the npm shim acts on `install` whatever follows. */
export function objectionTo(name: string): string | undefined {
  const reason = isSelfReport(name) ? undefined : REFUSED.find(([pattern]) => pattern.test(name))?.[1];
  return reason && `"${name}" is not available, because ${reason}`;
}

export function objectionToCall(call: LarkCall): string | undefined {
  if (valuesOf(call, "from-clipboard").length > 0) return "the clipboard is not available";
  return call.name === "api" ? objectionToApi(call) : objectionTo(call.name);
}

export function effectOf(call: LarkCall): Effect {
  if (call.carriedYes) return "grave";
  if (call.name === "api") return isPlainGet(call) ? "read" : "grave";
  if (call.label === "unlabelled") return "grave";
  if (onlyDescribesItself(call)) return "read";
  if (call.label === "high-risk-write") return "grave";
  if (call.label === "write") return destroys(call) || mayPoseOrBroadcast(call) ? "grave" : "write";
  return DISCLOSES.test(call.name) || call.flags.some(({ name }) => DISCLOSING_FLAGS.has(name)) ? "grave" : "read";
}

/** The flags that say where a call acts, in one order. Nothing if a file decides that, since it can change. */
export function targetOf(call: LarkCall): string[] | undefined {
  const flags = call.flags.filter(({ name }) => !PAYLOAD.has(name));
  if (flags.some(({ name, value }) => value.trim().startsWith("@") || name.endsWith("-file"))) return undefined;
  // The sort is stable: where a flag is repeated, the last value wins, so their order is part of the target.
  return flags.sort((a, b) => a.name.localeCompare(b.name)).map(asArgument);
}

/** Every argument stands alone, so none can be taken as the value of the one before. */
export function argvOf(call: LarkCall): string[] {
  const hasIdentity = !isManual(call.name) && !isSelfReport(call.name);
  return [
    ...call.name.split(" "),
    ...call.operands,
    // A command that does not act on Feishu has no `--as`, so one that a later lark-cli adds fails here.
    ...(hasIdentity ? [`--as=${call.identity}`] : []),
    ...(call.takesYes && effectOf(call) === "grave" ? ["--yes"] : []),
    // The target comes before the content, where the person who is asked will see it.
    ...call.flags.toSorted((a, b) => Number(PAYLOAD.has(a.name)) - Number(PAYLOAD.has(b.name))).map(asArgument),
  ];
}

function asArgument({ name, value }: Flag): string {
  return `--${name}=${value}`;
}

function destroys({ name, flags }: LarkCall): boolean {
  const acts = flags
    // `--overwrite` is about a local file, and `--allow-overwrite` about cells that the call names.
    .filter((flag) => !flag.name.endsWith("overwrite"))
    .map((flag) => (/^(command|action|operation)$/.test(flag.name) ? flag.value.trim() : flag.name));
  return [name, ...acts].some((word) => DESTROYS.test(word.toLowerCase()));
}

/** A card can imitate Roost's own buttons, and text can mention everyone. What a file holds is not known here. */
function mayPoseOrBroadcast(call: LarkCall): boolean {
  if (!/^im \+messages-(send|reply)$/.test(call.name)) return false;
  const texts = ["text", "markdown", "content"].flatMap((name) => valuesOf(call, name)).flatMap(readings);
  return (
    valuesOf(call, "msg-type").some((type) => /interactive/i.test(type)) ||
    texts.some((text) => EVERYONE_OR_FILE.test(text))
  );
}

/** With no other flag there is nothing to act on. */
function onlyDescribesItself({ flags }: LarkCall): boolean {
  const own = flags.filter(({ name }) => name !== "flag-name");
  return own.length > 0 && own.every(({ name, value }) => DESCRIBES_ITSELF.test(name) && value === "true");
}

function isPlainGet(call: LarkCall): boolean {
  // Web hooks act on a GET too.
  const isHook = /\/(\w*hook|trigger|callback)s?(\/|$)/i.test(apiPath(call));
  return /^get$/i.test(call.operands[0] ?? "") && !isHook && valuesOf(call, "file").length === 0;
}

function objectionToApi(call: LarkCall): string | undefined {
  const path = apiPath(call);
  if (call.operands.length !== 2 || !/^(\/(?!\.+(\/|$))[\w.@+=!-]+)+\/?$/.test(path))
    return "api takes a method and a plain path, such as GET /open-apis/im/v1/chats, with any query in --params";
  return /^\/(auth|event)\/|^\/authen\/(?!v1\/user_info$)/i.test(path)
    ? "the token and event APIs are not available"
    : undefined;
}

/** The part after `/open-apis`, which lark-cli adds where it is missing. */
function apiPath({ operands: [, path = ""] }: LarkCall): string {
  return `/${path.replace(/^\/?(open-apis\/)?/, "")}`;
}
