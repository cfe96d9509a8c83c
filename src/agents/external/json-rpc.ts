import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import type { Host } from "./driver.ts";
import type { Program } from "./program.ts";

const Message = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }).optional(),
});

/** The agent answered a call with an error. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** By method. A request's handler returns the result. */
export type Handlers = Record<string, (params: unknown) => unknown>;

export interface Rpc {
  program: Program;
  call(method: string, params: object): Promise<unknown>;
  notify(method: string, params?: object): void;
}

export function handler<Params>(schema: z.ZodType<Params>, handle: (params: Params) => unknown): Handlers[string] {
  return (params) => handle(schema.parse(params));
}

/** JSON-RPC, which Codex and ACP both speak. */
export async function startRpc(host: Host, args: string[], handlers: Handlers): Promise<Rpc> {
  const program = await host.start(args, (line) => {
    const { id, method, params, result, error } = Message.parse(line);
    if (method === undefined) {
      const detail = error?.data ? ` ${JSON.stringify(error.data)}` : "";
      program.reply(String(id), result, error && new RpcError(error.code, error.message + detail));
    } else if (id === undefined) handlers[method]?.(params);
    else void answer(method, params).then((reply) => program.send({ jsonrpc: "2.0", id, ...reply }));
  });

  async function answer(method: string, params: unknown): Promise<object> {
    const handle = handlers[method];
    if (!handle) return { error: { code: -32601, message: `Roost does not offer ${method}` } };
    try {
      return { result: await handle(params) };
    } catch (error) {
      return { error: { code: -32603, message: messageOf(error) } };
    }
  }

  return {
    program,
    call: (method, params): Promise<unknown> => program.call((id) => ({ jsonrpc: "2.0", id, method, params })),
    notify: (method, params): void => program.send({ jsonrpc: "2.0", method, params }),
  };
}
