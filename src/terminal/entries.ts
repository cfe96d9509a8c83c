// How the transcript's entries are drawn.
import stringWidth from "string-width";
import manifest from "../../package.json" with { type: "json" };
import type { View } from "../core/channel.ts";
import { codeBlock } from "../core/markdown.ts";
import type { ToolStep } from "../core/run.ts";
import type { Asked, Opened } from "../core/terminal.ts";
import type { Language } from "../core/words.ts";
import { type Canvas, fit, hang, plain, wrap, wrapExactly } from "./layout.ts";
import { drawMarkdown } from "./markdown.ts";
import type { Entry } from "./transcript.ts";
import { WORDS } from "./words.ts";

const UNFOLDED_LINES = 40;

export interface Page extends Canvas {
  language: Language;
  isUnfolded: boolean;
}

/** With the empty line that sets it off from the entry before. */
export function drawEntry(entry: Entry, previous: Entry | undefined, page: Page): string[] {
  const lines = linesOf(entry, page);
  const isJoined =
    entry.kind === "tool" ? previous?.kind === "tool" : entry.kind === "note" && previous?.kind === "request";
  return isJoined || lines.length === 0 ? lines : ["", ...lines];
}

export function drawStep({ name, subject, status, output = "" }: ToolStep, page: Page, spinner: string = ""): string[] {
  const { width, theme, language, isUnfolded } = page;
  const mark = { running: theme.accent(spinner), done: theme.good("✓"), failed: theme.bad("✗") }[status];
  const lines = output.trimEnd().split("\n");
  const title = fit(name, 30);
  const size = lines.length > 1 && !isUnfolded ? ` · ${lines.length} ${WORDS[language].lines}` : "";
  const room = width - 5 - stringWidth(title + size);
  const head = `  ${mark} ${title} ${theme.faint(fit(subject, room) + size)}`;
  if (status === "running" || !output || (status === "done" && !isUnfolded)) return [head];
  const shown = isUnfolded ? wrapExactly(plain(output.trimEnd()), width - 4) : [fit(output, width - 4)];
  const body = shown.length > UNFOLDED_LINES ? [...shown.slice(0, UNFOLDED_LINES), "…"] : shown;
  return [head, ...body.map((line) => `    ${theme.faint(line)}`)];
}

function linesOf(entry: Entry, page: Page): string[] {
  const { theme, language } = page;
  const inner = { ...page, width: page.width - 2 };
  switch (entry.kind) {
    case "welcome":
      return hang("  ", welcome(entry.opened, inner));
    case "said": {
      const origin = entry.isFromFeishu ? theme.faint(`[${WORDS[language].inFeishu}] `) : "";
      return hang(theme.accent("❯ "), wrap(origin + theme.bold(plain(entry.text)), inner.width));
    }
    case "answer":
      return hang("  ", drawMarkdown(entry.markdown, inner));
    case "tool":
      return drawStep(entry.step, page);
    case "request":
      return request(entry.asked, inner).map((line) => theme.attention("┃ ") + line);
    case "view":
      return hang("  ", view(entry.view, inner));
    case "note":
      return drawMarkdown(entry.markdown, inner).map((line) => `  ${theme[entry.tone](line)}`);
  }
}

function welcome({ context, skills }: Opened, { width, theme, language }: Page): string[] {
  const words = WORDS[language];
  const listed = (label: string, names: string[]): string[] =>
    names.length > 0
      ? hang(theme.faint(`${label}  `), wrap(plain(names.join(", ")), width - stringWidth(label) - 2))
      : [];
  return [
    `${theme.bold(theme.accent("Roost"))} ${theme.faint(manifest.version)}`,
    ...listed(words.context, context),
    ...listed(
      words.skills,
      skills.map(({ name }) => name),
    ),
    ...wrap(theme.faint(words.keys), width),
  ];
}

function request({ approval, question }: Asked, page: Page): string[] {
  if (question) {
    // The menu has one line for each, and nobody should choose what they cannot read.
    const options = question.options.map((option, index) => plain(`${index + 1}. ${option}`));
    const areCut = options.some((option) => stringWidth(option) > page.width);
    return [...drawMarkdown(question.text, page), ...(areCut ? wrap(options.join("\n"), page.width) : [])];
  }
  const title = wrap(page.theme.bold(plain(approval.title[page.language])), page.width);
  return [...title, ...drawMarkdown(codeBlock(approval.detail), page)];
}

/** A button is shown as the command that it stands for, unless the text already has that. */
function view({ title, markdown, buttons = [], footer }: View, page: Page): string[] {
  const { width, theme } = page;
  const commands = buttons.map(({ command }) => command).filter((command) => !markdown.includes(command));
  return [
    ...(title ? wrap(theme.bold(plain(title)), width) : []),
    ...drawMarkdown(markdown, page),
    ...(commands.length > 0 ? wrap(theme.code(plain(commands.join(" · "))), width) : []),
    ...(footer ? wrap(theme.faint(plain(footer)), width) : []),
  ];
}
