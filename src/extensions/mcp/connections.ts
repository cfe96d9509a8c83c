import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Tool as McpTool } from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../../package.json" with { type: "json" };
import { messageOf } from "../../core/errors.ts";
import { MINUTE } from "../../core/time.ts";
import { unlessAborted } from "../../core/waiting.ts";
import type { Launch } from "./launch.ts";
import { type Line, lineTo } from "./transport.ts";

const IDLE_MS = 10 * MINUTE;
/** `npx` may have to download the server first. */
const START_MS = 2 * MINUTE;
const MAX_PAGES = 20;

interface Connection {
  client: Client;
  line: Line;
  ready: Promise<void>;
  users: number;
  idle?: NodeJS.Timeout;
}

/** The servers that are running. Each starts when it is first used, and stops when it has been idle for a while. */
export class Connections {
  readonly #open = new Map<string, Connection>();

  /** The tools are listed anew each time. That keeps their labels fresh, and finds a dead connection before a call is lost on it. */
  async use<Result>(
    key: string,
    launch: Launch,
    signal: AbortSignal,
    work: (client: Client, tools: McpTool[]) => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted();
    const wasOpen = this.#open.has(key);
    const connection = this.#open.get(key) ?? this.#connect(key, launch);
    const { client, line, ready } = connection;
    let tools: McpTool[] | undefined;
    clearTimeout(connection.idle);
    connection.users++;
    try {
      await unlessAborted(ready, signal);
      tools = await listTools(client, signal);
      return await work(client, tools);
    } catch (error) {
      const { cause } = error as Error;
      const reason = line.ending ?? messageOf(error) + (cause ? ` (${messageOf(cause)})` : "");
      if (tools || signal.aborted) throw new Error(reason);
      await this.#close(key, connection);
      if (wasOpen) return await this.use(key, launch, signal, work);
      throw new Error(`The server is not available: ${reason}`);
    } finally {
      if (--connection.users === 0) connection.idle = setTimeout(() => this.#close(key, connection), IDLE_MS).unref();
    }
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#open].map(([key, connection]) => this.#close(key, connection)));
  }

  #connect(key: string, launch: Launch): Connection {
    const client = new Client({ name: "roost", version: manifest.version });
    const line = lineTo(launch);
    const connection = { client, line, ready: client.connect(line, { timeout: START_MS }), users: 0 };
    this.#open.set(key, connection);
    return connection;
  }

  async #close(key: string, connection: Connection): Promise<void> {
    if (this.#open.get(key) !== connection) return;
    this.#open.delete(key);
    await connection.line.close();
  }
}

async function listTools(client: Client, signal: AbortSignal): Promise<McpTool[]> {
  const tools: McpTool[] = [];
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES && (page === 0 || cursor); page++) {
    const listed = await client.listTools({ cursor }, { signal });
    tools.push(...listed.tools);
    cursor = listed.nextCursor;
  }
  return tools;
}
