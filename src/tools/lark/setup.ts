import type { Words } from "../../core/words.ts";

export interface LarkSetup {
  run: RunLark;
  /** Of lark-cli. Its help texts, and with them its risk labels, are kept below `cacheFolder` by version. */
  version: string;
  /** Tools must not be able to write here. */
  cacheFolder: string;
  botOnly: boolean;
  /** Adds one to the month's API calls. lark-cli does not say how many a command made. */
  countCall(): void;
  /** Sends to the owner's direct chat. */
  tellOwner(words: Words): void;
}

/** Starts lark-cli with the profile's environment. It resolves however the process ends. */
export type RunLark = (args: string[], options: LarkOptions) => Promise<LarkResult>;

/** A subset of execa's options, as the result is of its result. */
export interface LarkOptions {
  timeout: number;
  cancelSignal?: AbortSignal;
  cwd?: string;
  maxBuffer?: number;
}

export interface LarkResult {
  stdout: string;
  stderr: string;
  failed: boolean;
  timedOut?: boolean;
  isMaxBuffer?: boolean;
}
