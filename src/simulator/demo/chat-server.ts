import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer, json } from "node:stream/consumers";
import { packagePath } from "../../config/package.ts";
import { codeOf, SetupError } from "../../core/errors.ts";
import { buttonsOf } from "../api/content.ts";
import { OWNER_ID } from "../ids.ts";
import { parseForm, sendJson, serveOnLoopback } from "../loopback.ts";
import type { Simulator } from "../simulator.ts";
import type { Message } from "../tenant.ts";
import type { Press } from "./bubble.ts";
import { toBubble } from "./render.ts";

const ASSETS = new Map([
  ["", { file: "index.html", type: "text/html; charset=utf-8" }],
  ["page.css", { file: "page.css", type: "text/css" }],
  ["page.js", { file: "page.js", type: "text/javascript" }],
]);

/** Returns the page's address. It holds a secret, since whoever can open the page can spend the model's key. */
export async function serveChatPage(simulator: Simulator, model: string | undefined, port: number): Promise<string> {
  const root = `/${randomBytes(12).toString("hex")}/`;
  const { url } = await serveOnLoopback(async (request, response) => {
    const path = request.url?.startsWith(root) ? request.url.slice(root.length) : "not found";
    const asset = ASSETS.get(path);
    const resource = simulator.tenant.resources.get(path.replace(/^resource\//, ""));
    response.setHeader("content-security-policy", "default-src 'self'; img-src 'self' blob: data:");
    response.setHeader("x-content-type-options", "nosniff");

    if (asset)
      response
        .writeHead(200, { "content-type": asset.type })
        .end(await readFile(packagePath("dist", "demo", asset.file)));
    else if (resource) response.writeHead(200, { "content-type": resource.contentType }).end(resource.bytes);
    else if (path === "model") sendJson(response, 200, model ?? null);
    else if (path === "presses" && request.method === "POST") await press(simulator, request, response);
    else if (path === "messages")
      await (request.method === "POST" ? say(simulator, request, response) : stream(simulator, response));
    else response.writeHead(404).end("Open the whole address that `roost demo` printed.");
  }, port).catch((error) => {
    throw codeOf(error) === "EADDRINUSE"
      ? new SetupError(`Port ${port} is in use. Choose another with --port.`)
      : error;
  });
  return url + root;
}

async function say(simulator: Simulator, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const form = await parseForm(request, await buffer(request));
  const files = form.getAll("picture").filter((value) => typeof value !== "string");
  const pictures = await Promise.all(files.map(async (file) => Buffer.from(await file.arrayBuffer())));
  simulator.say({ text: String(form.get("text") ?? "").replaceAll("\r\n", "\n"), pictures });
  response.writeHead(204).end();
}

async function press({ tenant, events }: Simulator, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { messageId, position, label } = (await json(request)) as Press;
  const message = tenant.messages.get(messageId);
  const button = message && buttonsOf(message.content)[position];
  if (!message || !button || button.label !== label) return void response.writeHead(409).end("That button is gone.");
  events.pushPress(message, button.value, OWNER_ID);
  response.writeHead(204).end();
}

/** The chat so far and then each new or changed message, as server-sent events. */
function stream({ tenant }: Simulator, response: ServerResponse): void {
  const send = (message: Message): void => {
    const bubble = toBubble(message, (key) => tenant.resources.get(key)?.name ?? "");
    response.write(`data: ${JSON.stringify(bubble)}\n\n`);
  };
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  tenant.messages.forEach(send);
  tenant.on("message", send).on("update", send);
  response.on("close", () => tenant.off("message", send).off("update", send));
}
