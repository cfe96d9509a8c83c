// The terminal's end. It loads next to nothing while there is a resident to attach to.

import { findProfile } from "../../config/profile.ts";
import { SetupError } from "../../core/errors.ts";
import type { News, TerminalApi } from "../../core/terminal.ts";
import { readJsonLines } from "../../processes/json-lines.ts";
import { dialResident } from "../control.ts";

export type Reply =
  { hello: { larkProfile?: string } } | { news: News } | { id: number; result?: unknown; problem?: string };

export interface Line {
  api: TerminalApi;
  isAttached: boolean;
  /** Leaves the session, and lets go of the core. */
  close(): Promise<void>;
}

export interface Listener {
  onNews(news: News): void;
  /** The core is gone, and the line with it. */
  onLost(problem: SetupError): void;
}

/** To the resident, or else to a core in this process. */
export async function connect(env: NodeJS.ProcessEnv, listener: Listener): Promise<Line> {
  return (await attach(env, listener)) ?? (await import("./own-core.ts")).runOwnCore(env, listener);
}

/** Resolves to nothing if no resident is running, or it acts for another lark-cli profile than the one asked for. */
export function attach(env: NodeJS.ProcessEnv, { onNews, onLost }: Listener): Promise<Line | undefined> {
  const socket = dialResident(findProfile(env), "terminal");
  if (!socket) return Promise.resolve(undefined);
  const gone = new SetupError("The resident has stopped.");
  const calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  let isInUse = false;

  let lastId = 0;
  const call = <Result>(method: keyof TerminalApi, argument?: unknown): Promise<Result> =>
    new Promise((resolve, reject) => {
      if (socket.destroyed) return reject(gone);
      calls.set(++lastId, { resolve: (result) => resolve(result as Result), reject });
      socket.write(`${JSON.stringify({ id: lastId, method, argument })}\n`);
    });
  const api: TerminalApi = {
    open: (opening) => call("open", opening),
    say: (saying) => call("say", saying),
    sessions: (folder) => call("sessions", folder),
    tasks: () => call("tasks"),
    send: (sending) => call("send", sending),
    leave: () => call("leave"),
  };
  const close = async (): Promise<void> => {
    isInUse = false;
    await api.leave().catch(() => undefined);
    socket.destroy();
  };

  return new Promise((resolve, reject) => {
    socket.on("error", (error) => error instanceof SetupError && reject(error));
    socket.on("close", () => {
      resolve(undefined);
      for (const pending of calls.values()) pending.reject(gone);
      if (isInUse) onLost(gone);
    });
    const hear = (reply: Reply): void => {
      if ("news" in reply) onNews(reply.news);
      else if ("hello" in reply) {
        isInUse = !env.ROOST_LARK_PROFILE || env.ROOST_LARK_PROFILE === reply.hello.larkProfile;
        if (isInUse) resolve({ api, isAttached: true, close });
        else socket.destroy();
        socket.setTimeout(0);
      } else {
        if (reply.problem === undefined) calls.get(reply.id)?.resolve(reply.result);
        else calls.get(reply.id)?.reject(new SetupError(reply.problem));
        calls.delete(reply.id);
      }
    };
    readJsonLines(
      socket,
      (reply) => hear(reply as Reply),
      () => socket.destroy(),
    );
  });
}
