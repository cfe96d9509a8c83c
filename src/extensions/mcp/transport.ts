import type { Readable } from "node:stream";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { oneLine } from "../../core/text.ts";
import { fetchDirectly } from "../../net/http.ts";
import { readJsonLines } from "../../processes/json-lines.ts";
import { spawnTree } from "../../processes/spawn.ts";
import type { Launch } from "./launch.ts";

const STDERR_KEPT = 4000;

export interface Line extends Transport {
  /** Why a local server is gone, once it is. */
  ending?: string;
}

export function lineTo(launch: Launch): Line {
  if ("command" in launch) return childLine(launch);
  const options = { requestInit: { headers: launch.headers }, fetch: fetchDirectly };
  return new (launch.isSse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(launch.url), options);
}

/** The SDK's own would leave a server's children behind, and the server too if Roost were killed. */
function childLine({ command, args, env, cwd, mask }: Extract<Launch, { command: string }>): Line {
  const { child, end } = spawnTree(command, args, {
    cwd,
    env,
    extendEnv: false,
    buffer: false,
    reject: false,
  } as const);
  let stderr = "";
  const line: Line = {
    async start(): Promise<void> {
      child.stderr?.setEncoding("utf8").on("data", (text) => {
        stderr = mask(stderr + text).slice(-STDERR_KEPT);
      });
      const hear = (value: unknown): void => {
        const message = JSONRPCMessageSchema.safeParse(value).data;
        if (message) line.onmessage?.(message);
      };
      readJsonLines(child.stdout as Readable, hear, (why) => {
        // Other lines are only chatter, but this one was the answer that a call waits for.
        if (why !== "too long") return;
        line.ending = "its answer is too long";
        void end();
      });
      void child.then(({ code, exitCode, signal }) => {
        const how =
          code === "ENOENT" ? `${command} was not found` : `it ended with ${signal ?? code ?? `exit code ${exitCode}`}`;
        line.ending ??= oneLine(stderr ? `${how}: ${stderr.slice(-600)}` : how, 800);
        line.onclose?.();
      });
    },
    send: async (message): Promise<void> => void child.stdin?.write(serializeMessage(message)),
    close: end,
  };
  return line;
}
