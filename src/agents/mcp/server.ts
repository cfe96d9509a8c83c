import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import type { Log } from "../../core/log.ts";
import type { Toolbox, ToolSpec } from "../../core/tool.ts";

const NO_TURN = { ok: false, output: "Refused: Roost's tools work only during a turn." };

interface Pass {
  specs: ToolSpec[];
  /** The running turn's tools, if a turn is running. */
  toolbox(): Toolbox | undefined;
}

export interface ToolServer {
  /** Lets one process in, until `signal`. */
  admit(
    specs: ToolSpec[],
    toolbox: Pass["toolbox"],
    signal: AbortSignal,
  ): { url: string; headers: Record<string, string> };
  close(): void;
}

/** Serves Roost's tools over MCP on loopback. */
export async function serveTools(log: Log): Promise<ToolServer> {
  const passes = new Map<string | undefined, Pass>();
  const http = createServer((request, response) => {
    const pass = passes.get(request.headers.authorization);
    if (!pass) return void response.writeHead(401).end();
    if (request.method !== "POST") return void response.writeHead(405, { allow: "POST" }).end();
    answer(pass, request, response).catch((error) => {
      log.warn({ err: error }, "could not answer an MCP request");
      response.destroy();
    });
  });
  await once(http.listen(0, "127.0.0.1").unref(), "listening");

  return {
    admit(specs, toolbox, signal): ReturnType<ToolServer["admit"]> {
      signal.throwIfAborted();
      const authorization = `Bearer ${randomBytes(32).toString("base64url")}`;
      passes.set(authorization, { specs, toolbox });
      signal.addEventListener("abort", () => passes.delete(authorization));
      const { port } = http.address() as AddressInfo;
      return { url: `http://127.0.0.1:${port}/mcp`, headers: { Authorization: authorization } };
    },
    close: (): void => http.close().closeAllConnections(),
  };
}

/** The server keeps no state, so each request gets one of its own. */
async function answer({ specs, toolbox }: Pass, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const server = new Server({ name: "roost", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: specs.map(({ name, description, schema, risk }) => ({
      name,
      description,
      inputSchema: { ...z.toJSONSchema(schema, { io: "input" }), type: "object" },
      annotations: { readOnlyHint: risk === "read" },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: args } }) => {
    const { ok, output } = specs.some((spec) => spec.name === name)
      ? ((await toolbox()?.call(name, args)) ?? NO_TURN)
      : { ok: false, output: `There is no tool "${name}".` };
    return { isError: !ok, content: [{ type: "text", text: output }] };
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on("close", () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}
