// What is offered below the draft: replies, sessions or completions.
import type { Asked, ListedSession, Opened } from "../core/terminal.ts";
import { ago } from "../core/time.ts";
import type { Language } from "../core/words.ts";
import { pathsFrom } from "./paths.ts";
import { WORDS } from "./words.ts";

export interface Choice {
  label: string;
  detail?: string;
  value: string;
}

export interface Menu {
  kind: "replies" | "sessions" | "completions";
  choices: Choice[];
}

const LAST_WORD = /(?:\\ |\S)*$/;

export function replies({ approval, question }: Asked, language: Language): Menu {
  const { allow, deny, allowForSession } = WORDS[language];
  const choices = question?.options.map((option) => ({ label: option, value: option })) ?? [
    { label: allow, value: "yes" },
    { label: deny, value: "no" },
    ...(approval?.grant ? [{ label: `${allowForSession} ${approval.grant.covers[language]}`, value: "always" }] : []),
  ];
  return {
    kind: "replies",
    choices: choices.map(({ label, value }, index) => ({ label: `${index + 1}. ${label}`, value })),
  };
}

export function sessions(listed: ListedSession[], filter: string, language: Language): Menu {
  const choices = listed
    .filter(({ id, title }) => `${id} ${title}`.toLowerCase().includes(filter.trim().toLowerCase()))
    .map(({ id, title, usedAt, isInFeishu }) => ({
      label: title,
      detail: [ago(usedAt, language), isInFeishu && WORDS[language].inFeishu].filter(Boolean).join(" · "),
      value: id,
    }));
  return { kind: "sessions", choices };
}

/** A value is the whole text before the cursor. Paths are offered after `@`, or when Tab asks for them. */
export function completions(before: string, opened: Opened, folder: string, isAskedFor: boolean): Menu {
  const [, start] = /^[/／]([\w-]*)$/.exec(before) ?? [];
  const { quit, useSkill } = WORDS[opened.language];
  const commands = [
    ...[...opened.commands, { name: "quit", summary: quit }].map((one) => ({ ...one, value: `/${one.name} ` })),
    // A skill is no command: the agent reads it when it is asked to.
    ...opened.skills.map((one) => ({ ...one, value: useSkill(one.name) })),
  ]
    .filter(({ name }) => start !== undefined && name.startsWith(start))
    .sort((a, b) => Number(b.name === start) - Number(a.name === start))
    .map(({ name, summary, value }) => ({ label: `/${name}`, detail: summary, value }));
  if (commands.length > 0) return { kind: "completions", choices: commands };

  const word = LAST_WORD.exec(before.slice(-500))?.[0] ?? "";
  const typed = word.replace(/^@/, "");
  const lead = before.slice(0, before.length - typed.length);
  const paths = isAskedFor || word.startsWith("@") ? pathsFrom(typed, folder) : [];
  const choices = paths.map((path) => ({ label: path, value: lead + path + (path.endsWith("/") ? "" : " ") }));
  return { kind: "completions", choices };
}
