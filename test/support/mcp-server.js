// A real MCP server. Run as a program it speaks over stdio, and appends its pid to the file that $STARTS names.
import { appendFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: value }] });

export function notesServer() {
  const server = new McpServer({ name: "notes", version: "1" });
  const closed = { readOnlyHint: true, openWorldHint: false };
  const tools = {
    read: [closed, () => text(JSON.stringify({ cwd: process.cwd(), env: process.env }))],
    search: [{ readOnlyHint: true }, ({ query }) => text(`found ${query}`), { query: z.string() }],
    add: [{}, () => text("added")],
    picture: [closed, () => ({ content: [{ type: "image", mimeType: "image/png", data: "AQID" }] })],
    hang: [closed, () => new Promise(() => undefined)],
    crash: [closed, () => process.stderr.write("out of cheese", () => process.exit(3)) && new Promise(() => undefined)],
  };
  for (const [name, [annotations, run, inputSchema]] of Object.entries(tools))
    server.registerTool(name, { annotations, inputSchema }, run);
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  appendFileSync(process.env.STARTS, `${process.pid}\n`);
  console.log("listening");
  // As some servers do, it stays when its input closes.
  setInterval(() => undefined, 1000);
  await notesServer().connect(new StdioServerTransport());
}
