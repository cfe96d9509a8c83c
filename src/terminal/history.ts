import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { parseJson } from "../core/text.ts";

const ENTRIES_KEPT = 500;

/** What has been typed, in any terminal of this profile. */
export class History {
  readonly #entries: string[];
  /** How many entries back the draft is from. */
  #depth = 0;
  #unsent = "";

  constructor(private readonly path: string) {
    const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
    const kept = lines.slice(-ENTRIES_KEPT);
    if (lines.length > 2 * ENTRIES_KEPT) writeFileSync(path, kept.join("\n"));
    this.#entries = kept.map(parseJson).filter((entry) => typeof entry === "string");
  }

  add(text: string): void {
    this.#depth = 0;
    if (text === this.#entries.at(-1)) return;
    this.#entries.push(text);
    appendFileSync(this.path, `${JSON.stringify(text)}\n`, { mode: 0o600 });
  }

  /** What takes the place of `current`. Coming back gives what had not been sent. */
  step(by: -1 | 1, current: string): string {
    const depth = this.#depth - by;
    if (depth < 0 || depth > this.#entries.length) return current;
    if (this.#depth === 0) this.#unsent = current;
    this.#depth = depth;
    return this.#entries[this.#entries.length - depth] ?? this.#unsent;
  }

  get isBrowsing(): boolean {
    return this.#depth > 0;
  }

  leave(): void {
    this.#depth = 0;
  }
}
