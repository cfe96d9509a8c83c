import { type Person, ranksAs } from "../../core/access.ts";
import { code } from "../../core/markdown.ts";
import type { Incoming } from "../../core/message.ts";
import { inBoth, type Words, wordsOf } from "../../core/words.ts";
import type { Accepted } from "../../store/inbox.ts";
import type { Call, Command, CommandReply, Timing } from "./command.ts";

/** A Chinese keyboard gives the wide slash. */
const COMMAND_LINE = /^[/／]([a-z][\w-]*)(?:\s+(.*))?$/is;
const BARE_STOP = /^停止[。！!]?$/;

const FOR_ADMINS: Words = {
  en: "Only the owner and admins can use this command.",
  zh: "只有所有者和管理员可以使用这个命令。",
};

type Lookup = (name: string, message: Incoming) => Command | undefined;

/** The chat commands, by name. */
export class Commands {
  readonly all: Command[] = [];
  #otherwise: Lookup | undefined;

  add(...commands: Command[]): void {
    this.all.push(...commands);
  }

  /** For names that no command has. What it finds never waits. */
  otherwise(lookup: Lookup): void {
    this.#otherwise = lookup;
  }

  /** The command line that the text stands for. "/tmp is full" is for the agent; a lone "/tmp" may be a slip. */
  recognise(text: string, message: Incoming): string | undefined {
    if (BARE_STOP.test(text)) return "/stop";
    const { command, name, args } = this.#parse(text, message);
    return command || (name && !args) ? text : undefined;
  }

  knows(line: string): boolean {
    return this.#parse(line).command !== undefined;
  }

  addsWork(line: string, message: Incoming): boolean {
    return this.#parse(line, message).command?.addsWork ?? false;
  }

  timing(line: string): Timing {
    const { command, args } = this.#parse(line);
    return command?.timing?.(args) ?? "now";
  }

  interrupts(row: Accepted, by: Person, signal: AbortSignal): boolean {
    const { command, args } = this.#parse(row.command ?? "");
    if (command?.timing?.(args) !== "interrupting" || !ranksAs(by.role, command.role)) return false;
    try {
      command.vet?.(callOf(row, args, by, signal));
      return true;
    } catch {
      return false;
    }
  }

  /** Never throws or rejects: a failure is a reply. */
  run(row: Accepted, by: Person, signal: AbortSignal): CommandReply | Promise<CommandReply> {
    const { command, name, args } = this.#parse(row.command ?? "", row.message);
    if (!command) return unknown(name);
    if (!ranksAs(by.role, command.role)) return FOR_ADMINS;
    try {
      const reply = command.run(callOf(row, args, by, signal));
      return reply instanceof Promise ? reply.catch(failed) : reply;
    } catch (error) {
      return failed(error);
    }
  }

  #parse(line: string, message?: Incoming): { command?: Command; name: string; args: string } {
    const [, typed = "", args = ""] = COMMAND_LINE.exec(line) ?? [];
    const name = typed.toLowerCase();
    return {
      command:
        this.all.find((known) => known.name === name || known.aliases?.includes(name)) ??
        (name && message ? this.#otherwise?.(name, message) : undefined),
      name,
      args: args.trim(),
    };
  }
}

function callOf(row: Accepted, args: string, by: Person, signal: AbortSignal): Call {
  return { args, by, conversation: row.conversation, chatId: row.message.chatId, message: row.message, row, signal };
}

function unknown(name: string): CommandReply {
  const typed = code(`/${name}`, 60);
  return refusal({
    en: `There is no command ${typed}. \`/help\` lists them.`,
    zh: `没有 ${typed} 这个命令。发送 \`/help\` 查看全部命令。`,
  });
}

function failed(error: unknown): CommandReply {
  return refusal(inBoth((language) => `⚠️ ${wordsOf(error)[language]}`));
}

/** Print mode takes its exit code from the tone. */
function refusal(words: Words): CommandReply {
  return (language) => ({ markdown: words[language], tone: "bad" });
}
