import type { Key } from "node:readline";
import stringWidth from "string-width";
import { charactersOf, plain } from "./layout.ts";

/** The text on each side of the cursor. */
export interface Draft {
  before: string;
  after: string;
}

export const EMPTY_DRAFT: Draft = { before: "", after: "" };

/** A span is how far a move or a deletion reaches. */
type Span = (draft: Draft) => number;

const characterBack: Span = ({ before }) => charactersOf(before.slice(-64)).at(-1)?.length ?? 0;
const characterOn: Span = ({ after }) => charactersOf(after.slice(0, 64))[0]?.length ?? 0;
const wordBack: Span = ({ before }) => before.slice(-1000).match(/\S*\s*$/)?.[0].length ?? 0;
const wordOn: Span = ({ after }) => after.match(/^\s*\S*/)?.[0].length ?? 0;
const lineBack: Span = ({ before }) => before.length - before.lastIndexOf("\n") - 1;
const lineOn: Span = ({ after }) => `${after}\n`.indexOf("\n");

const EDITS: [keys: string[], edit: (draft: Draft) => Draft][] = [
  [["left", "C-b"], (draft): Draft => moved(draft, -characterBack(draft))],
  [["right", "C-f"], (draft): Draft => moved(draft, characterOn(draft))],
  [["C-left", "M-left", "M-b"], (draft): Draft => moved(draft, -wordBack(draft))],
  [["C-right", "M-right", "M-f"], (draft): Draft => moved(draft, wordOn(draft))],
  [["home", "C-a"], (draft): Draft => moved(draft, -lineBack(draft))],
  [["end", "C-e"], (draft): Draft => moved(draft, lineOn(draft))],
  [["backspace"], (draft): Draft => cut(draft, characterBack(draft), 0)],
  [["delete", "C-d"], (draft): Draft => cut(draft, 0, characterOn(draft))],
  [["C-w", "M-backspace"], (draft): Draft => cut(draft, wordBack(draft), 0)],
  [["C-u"], (draft): Draft => cut(draft, lineBack(draft), 0)],
  [["C-k"], (draft): Draft => cut(draft, 0, lineOn(draft))],
  [["enter", "M-return"], (draft): Draft => inserted(draft, "\n")],
];

export function nameOf({ name, ctrl, meta }: Key): string {
  return name === "escape" ? name : `${ctrl ? "C-" : ""}${meta ? "M-" : ""}${name}`;
}

/** Nothing, if the key is not one that edits. */
export function edited(draft: Draft, key: string): Draft | undefined {
  return EDITS.find(([keys]) => keys.includes(key))?.[1](draft);
}

export function inserted({ before, after }: Draft, text: string): Draft {
  return { before: before + text, after };
}

/** Nothing, if there is no line in that direction. */
export function movedByLine(draft: Draft, step: -1 | 1): Draft | undefined {
  if (!(step < 0 ? draft.before : draft.after).includes("\n")) return undefined;
  const column = stringWidth(draft.before.slice(draft.before.length - lineBack(draft)));
  let next = moved(draft, step < 0 ? -lineBack(draft) - 1 : lineOn(draft) + 1);
  next = moved(next, -lineBack(next));
  for (let at = 0; at < column && lineOn(next) > 0; next = moved(next, characterOn(next)))
    at += stringWidth(next.after.slice(0, characterOn(next)));
  return next;
}

/** At most `height` rows around the cursor, and where the cursor is among them. */
export function drawDraft(
  { before, after }: Draft,
  width: number,
  height: number,
): { rows: string[]; x: number; y: number } {
  const rows = [""];
  let x = 0;
  const write = (text: string): void => {
    for (const character of charactersOf(plain(text))) {
      const columns = stringWidth(character);
      if (character === "\n" || x + columns > width) {
        rows.push("");
        x = 0;
      }
      if (character !== "\n") rows[rows.length - 1] += character;
      x += columns;
    }
  };
  // A long paste need not be laid out whole.
  const reach = 2 * width * height;
  write(before.slice(Math.max(0, before.lastIndexOf("\n", before.length - reach), before.length - 10 * reach)));
  const cursor = { x, y: rows.length - 1 };
  write(after.slice(0, reach));
  const top = Math.max(0, Math.min(cursor.y - Math.floor(height / 2), rows.length - height));
  return { rows: rows.slice(top, top + height), x: cursor.x, y: cursor.y - top };
}

function moved({ before, after }: Draft, by: number): Draft {
  const text = before + after;
  return { before: text.slice(0, before.length + by), after: text.slice(before.length + by) };
}

function cut({ before, after }: Draft, back: number, on: number): Draft {
  return { before: before.slice(0, before.length - back), after: after.slice(on) };
}
