// The part of the screen that is redrawn: work in progress, the draft, the menu and the status line.
import { homedir } from "node:os";
import { sep } from "node:path";
import stringWidth from "string-width";
import { drawDraft } from "./editor.ts";
import { drawEntry, drawStep, type Page } from "./entries.ts";
import { fit, hang, pad } from "./layout.ts";
import type { Menu } from "./menu.ts";
import type { Prompt } from "./prompt.ts";
import type { Transcript } from "./transcript.ts";
import { WORDS } from "./words.ts";

export const SPINNER_MS = 120;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MAX_CHOICES = 10;
const MAX_TAIL_LENGTH = 2000;

export interface Footer {
  lines: string[];
  /** The real cursor, since that is where an input method shows its candidates. */
  cursor: { x: number; y: number };
}

/** Always lower than the window, as what has scrolled away cannot be redrawn. */
export function drawFooter(transcript: Transcript, prompt: Prompt, page: Page, height: number): Footer {
  const { width, theme } = page;
  const share = Math.max(1, Math.floor((height - 6) / 2.5));
  const draft = drawDraft(prompt.draft, width - 2, share);
  const rule = theme.faint("─".repeat(width));
  const { menu } = prompt;
  const box = [
    "",
    rule,
    ...hang(theme.accent("❯ "), draft.rows),
    rule,
    ...(menu ? choices(menu, prompt.selection, Math.min(MAX_CHOICES, share), page) : []),
    `  ${hint(prompt, page) ?? status(transcript, page)}`,
  ];
  const room = height - 1 - box.length;
  const above = room > 0 ? progress(transcript, page).slice(-room) : [];
  return { lines: [...above, ...box], cursor: { x: draft.x + 2, y: above.length + 2 + draft.y } };
}

function progress(
  { tail, running, requests, state, isThinking, startedAt, entries }: Transcript,
  page: Page,
): string[] {
  const { theme, language } = page;
  if (!state?.isBusy || requests.length > 0) return [];
  const { working, thinking, toStop } = WORDS[language];
  const elapsed = Date.now() - startedAt;
  const spinner = SPINNER[Math.floor(elapsed / SPINNER_MS) % SPINNER.length] as string;
  const activity = `${isThinking ? thinking : working} · ${Math.floor(elapsed / 1000)} s · ${toStop}`;
  return [
    ...drawEntry({ kind: "answer", markdown: endOf(tail) }, undefined, page),
    ...(running.length > 0 && entries.at(-1)?.kind !== "tool" ? [""] : []),
    ...running.flatMap((step) => drawStep(step, page, spinner)),
    "",
    `  ${theme.accent(spinner)} ${theme.faint(activity)}`,
  ];
}

/** A long block is not laid out whole for every frame. Its first line stays, as that may open a code fence. */
function endOf(tail: string): string {
  if (tail.length <= MAX_TAIL_LENGTH) return tail;
  const [fence = ""] = /^\s*(?:```|~~~).*\n/.exec(tail) ?? [];
  return fence + tail.slice(-MAX_TAIL_LENGTH).replace(/^.*\n(?=.)|^[\udc00-\udfff]/, "");
}

function choices(
  { choices: all }: Menu,
  selection: number | undefined,
  count: number,
  { width, theme }: Page,
): string[] {
  const top = Math.max(0, (selection ?? 0) - count + 1);
  const shown = all.slice(top, top + count);
  const limit = shown.some(({ detail }) => detail) ? Math.floor(width * 0.6) : width - 2;
  const column = Math.max(...shown.map(({ label }) => stringWidth(fit(label, limit))));
  return shown.map(({ label, detail }, index) => {
    const text = pad(fit(label, limit), column);
    const line = top + index === selection ? theme.accent(theme.bold(`› ${text}`)) : `  ${text}`;
    return detail ? `${line}  ${theme.faint(fit(detail, width - column - 4))}` : line;
  });
}

function hint({ isAboutToLeave, menu }: Prompt, { width, theme, language }: Page): string | undefined {
  const { toLeave, toChoose, toPick } = WORDS[language];
  const forMenu = menu?.kind === "sessions" ? toPick : menu?.kind === "replies" && menu.choices.length > 0 && toChoose;
  const text = isAboutToLeave ? toLeave : forMenu;
  return text ? theme.faint(fit(text, width - 2)) : undefined;
}

function status({ state, tokensUsed }: Transcript, { width, theme, language }: Page): string {
  if (!state) return "";
  const { contextUsed, shared } = WORDS[language];
  const model = fit(state.model, Math.floor(width / 3));
  const { contextTokens } = state;
  const amount = (tokens: number): string =>
    contextTokens ? `${Math.ceil((100 * tokens) / contextTokens)}%` : `${Math.ceil(tokens / 1000)}k`;
  const used = tokensUsed === undefined ? "" : ` · ${contextUsed} ${amount(tokensUsed)}`;
  const remote = state.isRemote ? ` · ${shared}` : "";
  const folder = state.workspace.startsWith(homedir() + sep)
    ? `~${state.workspace.slice(homedir().length)}`
    : state.workspace;
  const room = Math.max(2, width - 5 - stringWidth(model + used + remote));
  return theme.faint(`${model} · ${fit(folder, room, "end")}${used}`) + theme.good(remote);
}
