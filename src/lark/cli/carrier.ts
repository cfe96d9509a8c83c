import { copyFile, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import * as z from "zod";
import { CallError } from "../../core/channel.ts";
import type { Destination } from "../../core/message.ts";
import { parseJson } from "../../core/text.ts";
import { type LarkCall, type LarkRequest, timeLimit } from "../request.ts";
import type { Installation, LarkCli, RunOptions } from "./program.ts";

const MAX_PROCESSES = 16;
/** Cleanup removes the folders of this name that a killed resident leaves in the temporary folder. */
export const TRANSFER_PREFIX = "roost-transfer-";

const envelope = z.object({ data: z.unknown() });
const saved = z.object({ saved_path: z.string() });
const authStatus = z.object({
  identities: z.object({ bot: z.object({ openId: z.string().optional(), message: z.string().optional() }) }),
});

/** Carries each request in one lark-cli process. */
export function cliCarrier(cli: LarkCli, installation: Installation, timeoutMs: number): LarkCall {
  const limit = pLimit(MAX_PROCESSES);
  const asBot = async (args: string[], options: RunOptions): Promise<unknown> =>
    expect(envelope, parseJson(await cli.run([...args, "--as=bot"], options))).data;

  async function carry(request: LarkRequest, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    const options = { signal, timeoutMs: timeLimit(request, timeoutMs) };
    switch (request.op) {
      case "send": {
        // Other users of the machine can see argv.
        const input = installation.readsContentFromStdin ? request.content : undefined;
        const body = [`--msg-type=${request.type}`, `--content=${input ? "-" : request.content}`];
        return asBot(["im", ...addressed(request.to), ...body, `--idempotency-key=${request.key}`], {
          ...options,
          input,
        });
      }
      case "api": {
        const { method, path, query, body } = request;
        const flags = [...(query ? [`--params=${JSON.stringify(query)}`] : []), ...(body ? ["--data=-"] : [])];
        return asBot(["api", method, `/open-apis${path}`, ...flags], { ...options, input: JSON.stringify(body) });
      }
      case "bot-id": {
        // `api` cannot ask for this: before 1.0.94 it drops a reply that is not under `data`.
        const { bot } = expect(
          authStatus,
          parseJson(await cli.run(["auth", "status", "--verify"], options)),
        ).identities;
        if (!bot.openId) throw new CallError("transient", bot.message ?? "lark-cli did not report the bot's id");
        return bot.openId;
      }
      case "upload":
        return inPrivateFolder(async (cwd) => {
          await copyFile(request.file, join(cwd, "upload"));
          const form = [`--file=${request.kind}=./upload`, `--data=${JSON.stringify(request.fields)}`];
          return asBot(["api", "POST", `/open-apis/im/v1/${request.kind}s`, ...form], { ...options, cwd });
        });
      case "download":
        return inPrivateFolder(async (cwd) => {
          const source = [`--message-id=${request.messageId}`, `--file-key=${request.key}`, `--type=${request.type}`];
          const data = await asBot(["im", "+messages-resources-download", ...source, "--output=./download"], {
            ...options,
            cwd,
          });
          return readFile(join(cwd, basename(expect(saved, data).saved_path)));
        });
    }
  }

  return (request, signal) => limit(carry, request, signal);
}

function addressed({ id, thread }: Destination): string[] {
  if (thread) return ["+messages-reply", `--message-id=${thread.replyTo}`, "--reply-in-thread"];
  return ["+messages-send", `${id.startsWith("ou_") ? "--user-id" : "--chat-id"}=${id}`];
}

/** lark-cli takes only paths below its working folder, and newer versions refuse some home folders. */
async function inPrivateFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), TRANSFER_PREFIX));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function expect<Shape>(schema: z.ZodType<Shape>, output: unknown): Shape {
  const result = schema.safeParse(output);
  if (!result.success) throw new CallError("transient", "lark-cli printed something unexpected");
  return result.data;
}
