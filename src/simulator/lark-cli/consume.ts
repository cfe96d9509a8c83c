import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { decodeFrame, encodeFrame } from "../frames.ts";
import { signIn } from "./calls.ts";
import { type Client, jsonPayload } from "./client.ts";
import { eventLine } from "./event-line.ts";
import type { App, Invocation } from "./invocation.ts";
import { CliError, invalid } from "./output.ts";

const KEY = "im.message.receive_v1";

/** The real program hands the socket to a detached bus process. Here the consumer holds it itself. */
export async function consume(call: Invocation): Promise<void> {
  if (call.words[2] !== KEY) throw invalid(`unknown EventKey: ${call.words[2]}`);
  const app = call.app();
  const client = await signIn(call);
  await client
    .call("GET", `/open-apis/application/v6/applications/${app.appId}/app_versions?lang=zh_cn&page_size=2`)
    .catch((error) => console.error(`[event] skipped console precheck: ${error.message}`));
  console.error(`[event] consuming as ${app.name ?? app.appId} (${app.appId})`);
  await refuseSecondConnection(client);
  console.error(`[event] started bus daemon pid=${process.pid} (auto-exits 30s after last consumer)`);

  const exit = (): never => {
    console.error("[event] exited (reason: signal)");
    process.exit(0);
  };
  process.on("SIGTERM", exit).on("SIGINT", exit);
  process.stdout.on("error", exit);
  process.stdin.on("end", exit).resume();
  console.error(`[event] ready event_key=${KEY}`);

  for (let attempt = 1; ; attempt++) {
    const wasConnected = await receive(client, app).catch(() => false);
    if (wasConnected) attempt = 1;
    else await sleep(1000);
    console.error(`[source] feishu-websocket: reconnecting (attempt ${attempt})`);
  }
}

async function refuseSecondConnection(client: Client): Promise<void> {
  console.error("[event] local bus not found; checking remote connections...");
  const answer = await client
    .call<{ online_instance_cnt: number }>("GET", "/open-apis/event/v1/connection")
    .catch(() => undefined);
  const count = answer?.data?.online_instance_cnt ?? 0;
  console.error(`[event] remote connection check: online_instance_cnt=${count}`);
  if (count === 0) return;
  throw new CliError("validation", "failed_precondition", `another event bus is already connected (${count} found)`);
}

/** Prints events until the socket closes, and says whether it ever opened. */
async function receive(client: Client, { appId, appSecret }: App): Promise<boolean> {
  const credentials = jsonPayload({ AppID: appId, AppSecret: appSecret });
  const { data } = await client.call<{ URL: string }>("POST", "/callback/ws/endpoint", credentials);
  const socket = new WebSocket(data?.URL ?? "");
  let opened = false;
  socket.on("open", () => {
    opened = true;
    console.error("[source] feishu-websocket: connected");
  });
  socket.on("message", (bytes: Buffer) => {
    const frame = decodeFrame(bytes);
    if (!frame.payload || frame.kind !== "data") return;
    socket.send(encodeFrame({ ...frame, payload: Buffer.from('{"code":200}') }));
    console.log(eventLine(JSON.parse(Buffer.from(frame.payload).toString())));
  });
  await new Promise((closed) => socket.on("close", closed).on("error", closed));
  if (opened) console.error("[source] feishu-websocket: disconnected");
  return opened;
}
