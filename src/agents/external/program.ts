import { stripVTControlCharacters } from "node:util";
import type { Log } from "../../core/log.ts";
import { type Deferred, deferred, unlessAborted } from "../../core/waiting.ts";
import { Trouble } from "../../core/words.ts";
import { readJsonLines } from "../../processes/json-lines.ts";
import { spawnTree } from "../../processes/spawn.ts";
import { LAUNCHED, launchScript, REMOTE_EXIT } from "./launcher.ts";

const STDERR_TAIL_LENGTH = 1000;

export interface Launch {
  title: string;
  command: string[];
  workspace: string;
  launcher?: string[];
  /** This machine's environment. */
  env: NodeJS.ProcessEnv;
  /** Variables that reach the program on any machine. */
  ownEnv: Record<string, string>;
  log: Log;
}

/** An agent's process: JSON lines in both directions, and calls that wait for a reply. */
export class Program {
  /** Resolves when the program may be sent to. */
  readonly ready: Promise<void>;
  /** Resolves when the program and all that it started are gone. */
  readonly ended: Promise<void>;
  readonly #life = new AbortController();
  readonly #calls = new Map<string, Deferred<unknown>>();
  readonly #write: (text: string) => void;
  readonly #endTree: () => Promise<void>;
  #nextId = 1;

  constructor(launch: Launch, onMessage: (message: unknown) => void) {
    const { title, launcher, log } = launch;
    const [file = "", ...args] = launcher ? [...launcher, "sh"] : launch.command;
    const { child, end } = spawnTree(file, args, {
      ...(launcher ? { env: launch.env } : { env: { ...launch.env, ...launch.ownEnv }, cwd: launch.workspace }),
      extendEnv: false,
      buffer: false,
      reject: false,
    });
    let ending: Promise<void> | undefined;
    this.#endTree = (): Promise<void> => (ending ??= end());
    this.#write = (text): void => void child.stdin.write(text);
    child.stdin.on("error", () => undefined);

    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr = (stderr + text).slice(-STDERR_TAIL_LENGTH);
    });

    const launched = deferred();
    let remoteStatus: string | undefined;
    const receive = (message: unknown): void => {
      if (typeof message !== "string") onMessage(message);
      else if (message === LAUNCHED) launched.resolve();
      else if (message.startsWith(REMOTE_EXIT)) {
        remoteStatus = message.slice(REMOTE_EXIT.length);
        child.stdin.end();
      }
    };
    readJsonLines(
      child.stdout,
      (message) => {
        try {
          receive(message);
        } catch (error) {
          log.warn({ agent: title, err: error }, "could not handle an agent's message");
        }
      },
      (why) => log.warn({ agent: title, why }, "skipped a line from an agent"),
    );
    if (launcher) this.#write(launchScript(launch));
    else launched.resolve();

    child.once("exit", async () => {
      await this.#endTree();
      // Something that got away may still hold its output open.
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    });
    this.ended = child.then(async ({ exitCode, signal, originalMessage }) => {
      await this.#endTree();
      const status = remoteStatus ?? signal ?? exitCode;
      const said = stripVTControlCharacters(stderr).trim();
      this.#life.abort(status === undefined ? notStarted(title, originalMessage) : exited(title, status, said));
    });
    this.ready = this.until(launched.promise);
  }

  get isRunning(): boolean {
    return !this.#life.signal.aborted;
  }

  send(message: object): void {
    this.#write(`${JSON.stringify(message)}\n`);
  }

  /** Sends the message that `build` makes for a new id, and waits for `reply` with that id. */
  call(build: (id: string) => object): Promise<unknown> {
    const id = String(this.#nextId++);
    const call = deferred<unknown>();
    this.#calls.set(id, call);
    this.send(build(id));
    return this.until(call.promise);
  }

  reply(id: string, value: unknown, error?: Error): void {
    if (error) this.#calls.get(id)?.reject(error);
    else this.#calls.get(id)?.resolve(value);
    this.#calls.delete(id);
  }

  /** Waits for something that only a running program can bring about. */
  until<Value>(work: Promise<Value>): Promise<Value> {
    return unlessAborted(work, this.#life.signal);
  }

  async stop(): Promise<void> {
    await this.#endTree();
    await this.ended;
  }
}

function notStarted(title: string, cause: string = ""): Trouble {
  return new Trouble({
    en: `${title} could not be started (${cause}). Install it, or set its command in the settings.`,
    zh: `无法启动 ${title}（${cause}）。请安装它，或在设置中指定它的命令。`,
  });
}

function exited(title: string, status: string | number, stderr: string): Trouble {
  const said = stderr && `\n${stderr}`;
  return new Trouble({
    en: `${title} exited with status ${status}.${said}`,
    zh: `${title} 已退出，状态为 ${status}。${said}`,
  });
}
