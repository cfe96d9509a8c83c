import { drawEntry, type Page } from "./entries.ts";
import { drawFooter, SPINNER_MS } from "./footer.ts";
import type { Prompt } from "./prompt.ts";
import type { Screen } from "./screen.ts";
import type { Theme } from "./theme.ts";
import type { Transcript } from "./transcript.ts";

const FRAME_MS = 16;

/** Brings the screen up to date, at most once a frame. */
export class Painter {
  #isUnfolded = false;
  #drawn = 0;
  #revision = 0;
  #frame: NodeJS.Timeout | undefined;
  #spinner: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(
    private readonly screen: Screen,
    private readonly transcript: Transcript,
    private readonly prompt: Prompt,
    private readonly theme: Theme,
  ) {}

  refresh(): void {
    if (!this.#isClosed) this.#frame ??= setTimeout(() => this.#paint(), FRAME_MS);
  }

  redraw(): void {
    this.transcript.revision++;
    this.refresh();
  }

  toggleFolding(): void {
    this.#isUnfolded = !this.#isUnfolded;
    this.redraw();
  }

  close(): void {
    this.#isClosed = true;
    this.#paint();
    this.screen.close();
  }

  #paint(): void {
    const { screen, transcript, prompt, theme } = this;
    const { entries, revision, language, state } = transcript;
    clearTimeout(this.#frame);
    clearTimeout(this.#spinner);
    this.#frame = undefined;
    // The last column stays free for the cursor.
    const page: Page = {
      width: Math.max(10, (process.stdout.columns || 80) - 1),
      theme,
      language,
      isUnfolded: this.#isUnfolded,
    };
    const from = revision === this.#revision ? this.#drawn : 0;
    const lines = entries.slice(from).flatMap((entry, index) => drawEntry(entry, entries[from + index - 1], page));
    screen.show(drawFooter(transcript, prompt, page, process.stdout.rows || 24));
    if (revision === this.#revision) screen.append(lines);
    else screen.replace(lines);
    [this.#drawn, this.#revision] = [entries.length, revision];
    if (state?.isBusy && transcript.requests.length === 0) this.#spinner = setTimeout(() => this.refresh(), SPINNER_MS);
  }
}
