import { messageOf } from "./errors.ts";

/** Something that Roost says. The language is chosen last, for the chat that it goes to. */
export interface Words {
  en: string;
  zh: string;
}
export type Language = keyof Words;

/** Builds words out of other words. */
export function inBoth(write: (language: Language) => string): Words {
  return { en: write("en"), zh: write("zh") };
}

/** Text that is not Roost's own, and so is not translated. */
export function verbatim(text: string): Words {
  return { en: text, zh: text };
}

/** A failure that a person will read about in the chat. */
export class Trouble extends Error {
  constructor(
    readonly words: Words,
    options?: ErrorOptions,
  ) {
    super(words.en, options);
  }
}

export function wordsOf(error: unknown): Words {
  return error instanceof Trouble ? error.words : verbatim(messageOf(error));
}
