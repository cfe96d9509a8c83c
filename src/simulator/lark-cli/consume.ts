import type { PlatformEvent } from "../bus/protocol.ts";
import { COMMENT_EVENT, MESSAGE_EVENT, PRESS_EVENT } from "../ids.ts";
import { attachToBus, findBus } from "./bus-link.ts";
import { signIn } from "./calls.ts";
import type { Client } from "./client.ts";
import { type CommentEvent, commentLine } from "./comment-line.ts";
import { eventLine, type Press, pressLine, type ReceiveEvent } from "./event-line.ts";
import type { Invocation } from "./invocation.ts";
import { CliError, invalid, print, unmet } from "./output.ts";

const SCOPE_OF_KEY = new Map([
  [MESSAGE_EVENT, "im:message.p2p_msg:readonly"],
  [PRESS_EVENT, "im:message:readonly"],
]);
// No released lark-cli has this key.
if (process.env.LARKSUITE_CLI_STAND_IN_COMMENTS) SCOPE_OF_KEY.set(COMMENT_EVENT, "docs:document.comment:read");

export function listKeys(): void {
  print([...SCOPE_OF_KEY.keys()].map((key) => ({ key, event_type: key })));
}

export async function consume(call: Invocation): Promise<void> {
  const key = call.words[2] ?? "";
  if (!SCOPE_OF_KEY.has(key)) throw invalid(`unknown EventKey: ${key}`);
  const app = call.app();
  const client = await signIn(call);
  await checkConsole(client, app.appId, key);
  console.error(`[event] consuming as ${app.name ?? app.appId} (${app.appId})`);
  if (!(await findBus())) await refuseSecondConnection(client);

  const startedAt = Date.now();
  let [received, last] = [0, 0];
  const exit = (): void => {
    const seconds = Math.floor((Date.now() - startedAt) / 1000);
    console.error(`[event] exited — received ${received} event(s) in ${seconds}s (reason: signal)`);
    process.exit(0);
  };
  for await (const line of attachToBus(key)) {
    if (line.type === "rejected") throw unmet(`cannot start consumer: ${line.reason}`);
    if (line.type === "source") console.error(`[source] feishu-websocket: ${line.state}`);
    else if (line.type === "attached") {
      if (line.startedPid)
        console.error(`[event] started bus daemon pid=${line.startedPid} (auto-exits 30s after last consumer)`);
      process.on("SIGTERM", exit).on("SIGINT", exit);
      process.stdout.on("error", exit);
      process.stdin.on("end", exit).resume();
      console.error(`[event] listening for events (key=${key}); send SIGTERM or close stdin to stop`);
      console.error(`[event] ready event_key=${key}`);
    } else {
      const missed = line.sequence - last - 1;
      if (missed > 0)
        console.error(
          `WARN: event seq gap ${last}->${line.sequence}, missed ${missed} events (dropped by bus backpressure)`,
        );
      last = line.sequence;
      if (key === MESSAGE_EVENT) console.log(eventLine(line.event as ReceiveEvent));
      else if (key === COMMENT_EVENT) console.log(commentLine(line.event as CommentEvent));
      else await printPress(client, line.event as PlatformEvent<Press>);
      received++;
    }
  }
  // Writes to a pipe may still be queued.
  process.stdout.write("", exit);
}

async function printPress(client: Client, press: PlatformEvent<Press>): Promise<void> {
  const { action, context } = press.event;
  if (typeof action.value !== "object" || Array.isArray(action.value))
    return console.error(`WARN: event ${press.header.event_id} (${PRESS_EVENT}) dropped: malformed payload`);
  const path = `/open-apis/im/v1/messages/${context.open_message_id}?card_msg_content_type=user_card_content`;
  const answer = await client.call<{ items: { body?: { content: string } }[] }>("GET", path).catch(() => undefined);
  console.log(pressLine(press, answer?.data?.items[0]?.body?.content));
}

/** A precheck whose request fails is skipped. */
async function checkConsole(client: Client, appId: string, key: string): Promise<void> {
  const read = <Data>(path: string): Promise<Data | undefined> =>
    client.call<Data>("GET", `/open-apis/application/v6/applications/${appId}${path}`).then(
      ({ data }) => data,
      (error) => void console.error(`[event] skipped console precheck: ${error.message}`),
    );
  const versions = await read<{ items: { scopes: { scope: string }[] }[] }>("/app_versions?lang=zh_cn&page_size=2");
  if (key === PRESS_EVENT) {
    const details = await read<{ app: { callback_info: { subscribed_callbacks: string[] } } }>("?lang=zh_cn");
    if (details?.app.callback_info.subscribed_callbacks.includes(key) === false)
      throw unmet(`EventKey ${key} requires callbacks not subscribed in console: ${key}`);
  }
  const needed = SCOPE_OF_KEY.get(key);
  if (versions?.items[0]?.scopes.some(({ scope }) => scope === needed) === false)
    throw new CliError(
      "authorization",
      "missing_scope",
      `missing required scopes for EventKey ${key} (as bot): ${needed}`,
    );
}

async function refuseSecondConnection(client: Client): Promise<void> {
  console.error("[event] local bus not found; checking remote connections...");
  const answer = await client
    .call<{ online_instance_cnt: number }>("GET", "/open-apis/event/v1/connection")
    .catch((error) =>
      console.error(`[event] remote connection check failed: ${error.message} (proceeding to start local bus)`),
    );
  if (!answer?.data) return;
  const count = answer.data.online_instance_cnt;
  console.error(`[event] remote connection check: online_instance_cnt=${count}`);
  if (count > 0)
    throw unmet(
      `another event bus is already connected to this app (${count} remote event connection(s) detected via API)`,
    );
}
