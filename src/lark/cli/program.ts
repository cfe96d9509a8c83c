import type { ResultPromise } from "execa";
import pRetry from "p-retry";
import * as z from "zod";
import { CallError, isPassing } from "../../core/channel.ts";
import { SetupError } from "../../core/errors.ts";
import { isSecretVariable } from "../../core/secrets.ts";
import { oneLine, parseJson } from "../../core/text.ts";
import { spawnOwned } from "../../processes/spawn.ts";
import { readFailure, toCallError } from "./failure.ts";

const OLDEST_VERSION = "1.0.89";
const STDIN_CONTENT_VERSION = "1.0.97";
/** These make lark-cli read another host's configuration, where it is unconfigured or a different app. */
const FOREIGN_WORKSPACE = /^(OPENCLAW_|HERMES_|LARK_CHANNEL$)/;

const whoami = z.object({ appId: z.string(), brand: z.string() }).partial();

export interface RunOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  input?: string;
  cwd?: string;
}

export interface SpawnOptions {
  timeout: number;
  cancelSignal?: AbortSignal;
  cwd?: string;
  maxBuffer?: number;
}

export interface Installation {
  version: string;
  appId?: string;
  brand: "feishu" | "lark";
  readsContentFromStdin: boolean;
}

export type Streaming = ResultPromise<{ buffer: false; reject: false }>;

/** Every lark-cli process starts here, with an argv array, the chosen profile and none of Roost's keys. */
export class LarkCli {
  readonly #env: NodeJS.ProcessEnv;

  constructor(
    readonly executable: string,
    private readonly profile: string | undefined,
    env: NodeJS.ProcessEnv,
  ) {
    const isPassedOn = (name: string): boolean =>
      name.startsWith("LARKSUITE_CLI_") || !(FOREIGN_WORKSPACE.test(name) || isSecretVariable(name));
    this.#env = {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => isPassedOn(name))),
      // Each of these saves a request that Roost's calls do not need.
      LARKSUITE_CLI_NO_UPDATE_NOTIFIER: "1",
      LARKSUITE_CLI_NO_SKILLS_NOTIFIER: "1",
      LARKSUITE_CLI_REMOTE_META: "off",
    };
  }

  /** Resolves to what the command printed. */
  async run(args: string[], { timeoutMs, signal, input = "", cwd }: RunOptions): Promise<string> {
    const result = await spawnOwned(this.executable, this.#argv(args), {
      env: this.#env,
      extendEnv: false,
      reject: false,
      cancelSignal: signal,
      timeout: timeoutMs,
      killSignal: "SIGKILL",
      input,
      cwd,
    });
    if (!result.failed) return result.stdout;
    signal?.throwIfAborted();
    const failure = readFailure(result.stderr ?? "");
    if (failure) throw toCallError(failure);
    // execa's own message quotes the argv, and with it the text being sent.
    const ending = result.timedOut
      ? "timed out"
      : `ended with ${result.signal ?? result.code ?? `exit code ${result.exitCode}`}`;
    throw new CallError("transient", oneLine(`lark-cli ${ending} ${result.stderr ?? ""}`));
  }

  /** For the `lark` tool. It resolves however the process ends. */
  spawn(args: string[], options: SpawnOptions): ResultPromise<{ reject: false }> {
    const fixed = { env: this.#env, extendEnv: false, reject: false, stdin: "ignore" } as const;
    return spawnOwned<{ reject: false }>(this.executable, this.#argv(args), { ...options, ...fixed });
  }

  stream(args: string[], cancelSignal: AbortSignal): Streaming {
    return spawnOwned(this.executable, this.#argv(args), {
      env: this.#env,
      extendEnv: false,
      buffer: false,
      reject: false,
      cancelSignal,
    });
  }

  /** Checks, without the network, that this lark-cli is new enough and has an app to act as. */
  async inspect(): Promise<Installation> {
    // One child that is killed says nothing about the installation.
    const ask = (command: string): Promise<string> =>
      pRetry(() => this.run([command], { timeoutMs: 20_000 }), {
        retries: 1,
        minTimeout: 0,
        shouldRetry: ({ error }) => isPassing(error),
      });
    const [banner, identity] = await Promise.allSettled([ask("--version"), ask("whoami")]);
    if (banner.status === "rejected")
      throw new SetupError(`${this.executable} does not run (${banner.reason.message}). Reinstall lark-cli.`);

    const version = /\d+\.\d+\.\d+/.exec(banner.value)?.[0] ?? OLDEST_VERSION;
    const isAtLeast = (other: string): boolean => sortable(version) >= sortable(other);
    if (!isAtLeast(OLDEST_VERSION)) {
      throw new SetupError(
        `lark-cli ${version} is too old; Roost needs ${OLDEST_VERSION}. Run \`npm install -g @larksuite/cli\`.`,
      );
    }
    if (identity.status === "rejected" && identity.reason.kind === "setup") {
      const profile = this.profile ?? "roost";
      const missing = this.profile ? `has no usable profile "${profile}"` : "has no app configured";
      throw new SetupError(
        `lark-cli ${missing}. Run \`lark-cli config init --new --name ${profile}\`, or set ROOST_LARK_PROFILE.`,
      );
    }
    const { appId, brand } =
      (identity.status === "fulfilled" && whoami.safeParse(parseJson(identity.value)).data) || {};
    return {
      version,
      appId,
      brand: brand === "lark" ? "lark" : "feishu",
      readsContentFromStdin: isAtLeast(STDIN_CONTENT_VERSION),
    };
  }

  #argv(args: string[]): string[] {
    return this.profile ? [...args, `--profile=${this.profile}`] : args;
  }
}

function sortable(version: string): string {
  return version.replace(/\d+/g, (number) => number.padStart(6, "0"));
}
