import { emitKeypressEvents, type Interface, type Key } from "node:readline";
import { Box, type Instance, render, Text, useCursor, useStdout } from "ink";
import { createElement, type ReactElement } from "react";
import type { Footer } from "./footer.ts";

const CLEAR = "\x1b[2J\x1b[3J\x1b[H";
const BRACKETED_PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };
/** How long a lone Esc waits to see whether it starts a sequence. */
const ESCAPE_MS = 40;

/** The terminal itself. Finished lines go into its own scrollback, and ink keeps the footer below them. */
export class Screen {
  readonly #ink: Instance;
  #writeAbove: (text: string) => void = () => undefined;

  /** Keys are read with Node's own parser: ink's knows nothing of pasting, and takes Backspace for Delete. */
  constructor(onKey: (typed: string | undefined, key: Key) => void) {
    emitKeypressEvents(process.stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
    process.stdin.setRawMode(true).on("keypress", onKey);
    process.stdout.write(BRACKETED_PASTE.on);
    this.#ink = render(createElement(this.#Footer, { lines: [], cursor: { x: 0, y: 0 } }), {
      exitOnCtrlC: false,
      maxFps: 1000,
    });
  }

  show(footer: Footer): void {
    this.#ink.rerender(createElement(this.#Footer, footer));
  }

  append(lines: string[]): void {
    if (lines.length > 0) this.#writeAbove(`${lines.join("\n")}\n`);
  }

  /** Terminals rewrap old lines each in their own way, so nothing on the screen can be relied on after a resize. */
  replace(lines: string[]): void {
    this.#writeAbove(`${CLEAR}${lines.join("\n")}\n`);
  }

  close(): void {
    this.#ink.rerender(null);
    this.#ink.clear();
    this.#ink.unmount();
    process.stdout.write(BRACKETED_PASTE.off);
    process.stdin.setRawMode(false).pause();
  }

  readonly #Footer = ({ lines, cursor }: Footer): ReactElement => {
    this.#writeAbove = useStdout().write;
    useCursor().setCursorPosition(cursor);
    const rows = lines.map((line, key) => createElement(Text, { key, wrap: "truncate" }, line || " "));
    return createElement(Box, { flexDirection: "column" }, rows);
  };
}
