import * as clack from "@clack/prompts";
import { messageOf, SetupError } from "../core/errors.ts";

export interface Choice<Value> {
  value: Value;
  label: string;
  hint?: string;
}

interface Defaults<Value> {
  /** What Enter answers. */
  suggested?: Value;
  /** The answer where nobody can be asked. Without one, the question's flag is required there. */
  unattended?: Value;
}

const LONG_LIST = 12;

/** Questions on a terminal. Elsewhere each takes its default, or fails naming the flag that answers it. */
export class Interview {
  readonly isAttended: boolean;

  constructor(mayAsk: boolean = true) {
    this.isAttended = mayAsk && process.stdin.isTTY === true && process.stdout.isTTY === true;
  }

  confirm(message: string, flag: string, { suggested, unattended }: Defaults<boolean>): Promise<boolean> {
    return this.#ask(message, flag, unattended, () => clack.confirm({ message, initialValue: suggested }));
  }

  choose<Value extends string>(
    message: string,
    flag: string,
    choices: Choice<Value>[],
    { suggested, unattended }: Defaults<Value> = {},
  ): Promise<Value> {
    const prompt = { message, options: choices as clack.Option<Value>[], initialValue: suggested, maxItems: LONG_LIST };
    return this.#ask(message, flag, unattended, () =>
      choices.length > LONG_LIST ? clack.autocomplete(prompt) : clack.select(prompt),
    );
  }

  /** `check` throws what is wrong with an answer. */
  async text(message: string, flag: string, check: (text: string) => unknown, preset?: string): Promise<string> {
    const prompt = { message, initialValue: preset, validate: validator(check) };
    return (await this.#ask(message, flag, preset, () => clack.text(prompt))).trim();
  }

  async secret(message: string, flag: string, check: (text: string) => unknown = String): Promise<string> {
    const prompt = { message, validate: validator(check), clearOnError: true };
    return (await this.#ask<string>(message, flag, undefined, () => clack.password(prompt))).trim();
  }

  /** Says what is being waited for. */
  async during<Result>(message: string, work: Promise<Result>): Promise<Result> {
    clack.log.message(`${message}…`);
    return work;
  }

  /** Repeats a step until it works, for as long as there is someone to give another answer. */
  async untilItWorks<Result>(attempt: (isRetry: boolean) => Promise<Result>): Promise<Result> {
    for (let isRetry = false; ; isRetry = true) {
      try {
        return await attempt(isRetry);
      } catch (error) {
        if (!this.isAttended || !(error instanceof SetupError)) throw error;
        clack.log.error(error.message);
      }
    }
  }

  async #ask<Value>(
    message: string,
    flag: string,
    unattended: Value | undefined,
    prompt: () => Promise<NoInfer<Value> | symbol>,
  ): Promise<Value> {
    if (!this.isAttended && unattended === undefined) throw new SetupError(`${message} Answer with ${flag}.`);
    const answer = this.isAttended ? await prompt() : unattended;
    if (!clack.isCancel(answer)) return answer as Value;
    clack.cancel("Stopped. What was saved so far is kept.");
    process.exit(130);
  }
}

function validator(check: (text: string) => unknown): (text: string | undefined) => string | undefined {
  return (text = "") => {
    try {
      if (!text.trim()) return "Type or paste it, or press Ctrl+C to stop.";
      check(text.trim());
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  };
}
