import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { CallToolResult, ContentBlock, Tool as McpTool } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import type { Notes } from "../../store/notes.ts";
import { enforce, type ToolContext } from "../../tools/tool.ts";
import { Connections } from "./connections.ts";
import { askToStart, decideCall } from "./guard.ts";
import { fingerprint, type Launch, launchOf } from "./launch.ts";
import type { Server } from "./settings.ts";

const CALL_MS = 5 * MINUTE;
const LISTING_LENGTH = 16_000;
const APPROVED = "approved MCP servers";

export interface McpCall {
  tool?: string;
  arguments?: Record<string, unknown>;
}

/** Every use of an MCP server passes through here. */
export class Gateway {
  readonly #connections = new Connections();

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly notes: Notes,
  ) {}

  async perform(server: Server, call: McpCall, context: ToolContext): Promise<string> {
    const launch = launchOf(server, this.env);
    const identity = await this.#permitStart(server, launch, context);
    const { files, chat, allowance } = context;
    // The SDK leaves a listener on the signal, which would cancel finished requests when the turn ends.
    const done = new AbortController();
    const stop = new AbortController();
    context.signal.throwIfAborted();
    context.signal.addEventListener("abort", () => stop.abort(), { signal: done.signal });
    try {
      const output = await this.#connections.use(identity, launch, stop.signal, async (client, tools) => {
        if (!call.tool) return describeAll(tools, client.getInstructions());
        const tool = tools.find(({ name }) => name === call.tool);
        if (!tool) throw new Error(`There is no such tool. Use one of: ${tools.map(({ name }) => name).join(", ")}.`);
        const { arguments: args = {} } = call;
        const missing = tool.inputSchema.required?.filter((name) => !(name in args)) ?? [];
        if (missing.length > 0) throw new Error(`The arguments lack ${missing.join(", ")}.\n${describe(tool)}`);

        const rules = { access: files.access, isGroup: chat.type === "group", isJob: Boolean(allowance), identity };
        await enforce(decideCall(tool, server, rules), context, JSON.stringify(args, null, 2));
        const options = { signal: stop.signal, timeout: CALL_MS };
        const result = await client.callTool({ name: tool.name, arguments: args }, undefined, options);
        const text = await textOf(result as CallToolResult, files.attachments);
        if (result.isError) throw new Error(text);
        return text;
      });
      return launch.mask(output);
    } catch (error) {
      throw new Error(launch.mask(messageOf(error)));
    } finally {
      done.abort();
    }
  }

  close(): Promise<void> {
    return this.#connections.closeAll();
  }

  async #permitStart(server: Server, launch: Launch, context: ToolContext): Promise<string> {
    const identity = fingerprint(server, launch);
    if (server.shelf.kind !== "project") return identity;
    const key = `${server.file} ${server.name}`;
    const approved = this.notes.get<string>(APPROVED, key);
    if (approved === identity) return identity;
    await enforce(askToStart(server, approved !== undefined), context);
    if (fingerprint(server, launch) !== identity) throw new Error("Refused: the server changed during the approval.");
    this.notes.set(APPROVED, key, identity);
    return identity;
  }
}

function describeAll(tools: McpTool[], instructions: string | undefined): string {
  const whole = tools.map(describe).join("\n\n");
  const brief = tools.map(({ name, description = "" }) => `${name}: ${oneLine(description, 150)}`).join("\n");
  const listing =
    whole.length > LISTING_LENGTH ? `${brief}\n[A call that lacks arguments shows the tool's schema.]` : whole;
  return [instructions && oneLine(instructions, 2000), listing || "It has no tools."].filter(Boolean).join("\n\n");
}

function describe({ name, description = "", inputSchema: { $schema: _, ...schema } }: McpTool): string {
  return `${name}: ${description}\nArguments: ${JSON.stringify(schema)}`;
}

async function textOf({ content, structuredContent }: CallToolResult, folder: string): Promise<string> {
  if (content.length === 0 && structuredContent) return JSON.stringify(structuredContent);
  return (await Promise.all(content.map((block) => blockText(block, folder)))).join("\n");
}

async function blockText(block: ContentBlock, folder: string): Promise<string> {
  if (block.type === "resource_link") return `[${block.name}](${block.uri})`;
  const held = block.type === "resource" ? block.resource : block;
  if ("text" in held) return held.text;
  const path = join(folder, `mcp-${randomUUID()}.${/\/(\w{1,10})/.exec(held.mimeType ?? "")?.[1] ?? "bin"}`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, Buffer.from("data" in held ? held.data : held.blob, "base64"), { mode: 0o600 });
  return `[Saved as ${path}]`;
}
