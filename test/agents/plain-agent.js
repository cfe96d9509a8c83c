// An ACP agent with no optional capability but MCP, on the official SDK, which checks what Roost sends.
// The first word of a prompt says what it does.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream } from "@agentclientprotocol/sdk";

let servers;
let finish;

async function prompt({ params: { sessionId, prompt }, client }) {
  const say = (text) =>
    client.notify("session/update", {
      sessionId,
      update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text } },
    });
  const [verb, ...words] = prompt[0].text.split(" ");
  if (verb === "describe") await say(JSON.stringify({ pid: process.pid, env: process.env, servers }));
  if (verb === "later") setTimeout(() => say("Done at last."), 100);
  if (verb === "run" || verb === "wait") {
    if (verb === "run") spawn(words[0], words.slice(1), { detached: true, stdio: "ignore" });
    await say(JSON.stringify({ pid: process.pid, servers }));
    await new Promise((resolve) => (finish = resolve));
  }
  if (verb === "crash") {
    // This child bears no mark and is orphaned at once, yet holds the output open.
    await say(String(spawn("/bin/sleep", ["600"], { detached: true, stdio: "inherit", env: {} }).pid));
    console.error("out of cheese");
    process.exit(3);
  }
  return { stopReason: verb === "ramble" ? "max_tokens" : "end_turn" };
}

process.on("SIGUSR2", () => finish());
agent({ name: "plain" })
  .onRequest("initialize", () => ({ protocolVersion: 1, agentCapabilities: { mcpCapabilities: { http: true } } }))
  .onRequest("session/new", ({ params }) => {
    servers = params.mcpServers;
    return { sessionId: `session-${process.pid}` };
  })
  .onRequest("session/prompt", prompt)
  .onNotification("session/cancel", () => finish?.())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
