import { readFile, writeFile } from "node:fs/promises";
import { extname } from "node:path";
import { Client, httpError, jsonPayload, type Payload } from "./client.ts";
import { type Invocation, isAtLeast, localPath } from "./invocation.ts";
import { goValue, invalid, printData, sortKeys } from "./output.ts";

const EXTENSIONS: Record<string, string> = {
  "image/png": ".png",
  "image/jpeg": ".jpg",
  "video/mp4": ".mp4",
  "application/octet-stream": ".bin",
};

export async function send(call: Invocation): Promise<void> {
  if (call.has("chat-id") === call.has("user-id")) throw invalid("give exactly one of --chat-id and --user-id");
  const [type, id] = call.has("chat-id")
    ? ["chat_id", call.required("chat-id", "oc_")]
    : ["open_id", call.required("user-id", "ou_")];
  await post(call, `/open-apis/im/v1/messages?receive_id_type=${type}`, { receive_id: id });
}

export async function reply(call: Invocation): Promise<void> {
  const path = `/open-apis/im/v1/messages/${call.required("message-id", "om_")}/reply`;
  await post(call, path, call.has("reply-in-thread") ? { reply_in_thread: true } : {});
}

export async function download(call: Invocation): Promise<void> {
  const output = localPath(call.required("output"));
  const path = `/open-apis/im/v1/messages/${call.required("message-id", "om_")}/resources/${call.required("file-key")}`;
  const client = await signIn(call);
  const answer = await client.raw("GET", `${path}?type=${call.required("type")}`);
  // The real program does not read the platform's code from a refused download.
  if (answer.status >= 400) throw httpError(answer);
  const extension = extname(/filename="([^"]*)"/.exec(answer.disposition)?.[1] ?? "") || EXTENSIONS[answer.contentType];
  const saved = extname(output) ? output : output + (extension ?? "");
  await writeFile(saved, answer.body);
  printData({ saved_path: saved, size_bytes: answer.body.length });
}

export async function api(call: Invocation): Promise<void> {
  const [, verb = "", path = ""] = call.words;
  const method = verb.toUpperCase();
  if (/[?#]/.test(path)) throw invalid("the path may not hold a query; use --params");
  if (call.optional("params") === "-" && call.optional("data") === "-")
    throw invalid("--params and --data cannot both read from stdin");
  const params = Object.entries(JSON.parse(call.json("params", true)));
  const query = new URLSearchParams(params.map(([name, value]): [string, string] => [name, goValue(value)]));
  const data = JSON.parse(call.json("data", true));
  const payload = call.has("file") ? await multipart(call.required("file"), data) : jsonPayload(sortKeys(data));
  const client = await signIn(call);
  const envelope = await client.call(method, `${path}?${query}`, method === "GET" ? undefined : payload);
  printData(envelope.data ?? {});
}

/** Stricter than the real program, which without `--as bot` acts as whoever is logged in. */
export function signIn(call: Invocation): Promise<Client> {
  if (call.optional("as") !== "bot") throw invalid("the stand-in acts only with --as bot");
  return Client.signIn(call.app());
}

async function post(call: Invocation, path: string, target: object): Promise<void> {
  call.required("content");
  const content = call.json("content", isAtLeast("1.0.97"));
  const uuid = call.optional("idempotency-key");
  if (uuid && uuid.length > 50) throw invalid("--idempotency-key exceeds the maximum of 50 characters");
  const body = jsonPayload({ content, msg_type: call.optional("msg-type") ?? "text", ...target, uuid });
  const client = await signIn(call);
  const { data } = await client.call<Record<string, string>>("POST", path, body);
  // In UTC, where the real program gives local time: loading `Intl` would add a quarter to this process's work.
  const createTime = new Date(Number(data?.create_time)).toISOString().slice(0, 19).replace("T", " ");
  printData({ chat_id: data?.chat_id, create_time: createTime, message_id: data?.message_id });
}

async function multipart(file: string, fields: Record<string, string>): Promise<Payload> {
  const [field = "", path = ""] = file.split("=");
  const bytes = await readFile(localPath(path)).catch(() => Promise.reject(invalid(`cannot open file: ${path}`)));
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  form.set(field, new Blob([bytes]), "upload");
  const encoded = new Response(form);
  return { contentType: encoded.headers.get("content-type") ?? "", bytes: Buffer.from(await encoded.arrayBuffer()) };
}
