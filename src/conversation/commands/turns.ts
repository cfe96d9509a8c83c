import type { Roster } from "../../agents/roster.ts";
import { ranksAs } from "../../core/access.ts";
import { paragraphs } from "../../core/markdown.ts";
import { conversationOf } from "../../core/message.ts";
import { inBoth, type Words } from "../../core/words.ts";
import type { Store } from "../../store/store.ts";
import type { BashTool } from "../../tools/shell/tool.ts";
import { type Dispatcher, mayCancel } from "../dispatcher.ts";
import { dropped } from "../notices.ts";
import type { Places } from "../places.ts";
import { ENDINGS } from "../turn/presentation.ts";
import { type Call, type Command, type CommandReply, HANDED_ON } from "./command.ts";

const NOTHING_TO_STOP: Words = { en: "Nothing of yours is running here.", zh: "这里没有你的任务在运行。" };

/** Where work can go on after its turn. */
export interface Background {
  bash: BashTool;
  roster: Roster;
  places: Places;
}

export function turnCommands(
  dispatcher: Dispatcher,
  { inbox, outbox }: Store,
  { bash, roster, places }: Background,
): Command[] {
  /** Says whether anything was running between turns. */
  async function stopBackground(call: Call): Promise<boolean> {
    const { conversation, by, signal } = call;
    const commands = bash.stopBackground(
      ({ replyTo, starter }) => conversationOf(replyTo) === conversation && mayCancel(by, starter.id),
    );
    const agent = ranksAs(by.role, "admin") && roster.release(places.of(call, by, signal).place);
    return (await Promise.all([commands, agent])).some(Boolean);
  }

  const stop: Command = {
    name: "stop",
    summary: { en: "Stop the running turn, and drop the messages that wait", zh: "停止当前任务，并取消排队中的消息" },
    role: "member",
    run(call): CommandReply | Promise<CommandReply> {
      const { row, by, conversation, message } = call;
      // The button on a card is about that card alone.
      const pressed = message.pressedOn && outbox.byMessage(message.pressedOn);
      if (pressed && pressed.id !== dispatcher.turnIn(conversation)?.card) return undefined;
      const turn = dispatcher.stopTurn(row, by);
      const rows = message.pressedOn ? [] : dispatcher.dropWaiting(row, by);
      const inBackground = message.pressedOn ? Promise.resolve(false) : stopBackground(call);
      if (rows.length > 0)
        return inBoth((language) => paragraphs(turn && ENDINGS.stopped[language], dropped(rows)[language]));
      if (!turn) return inBackground.then((wasRunning) => (wasRunning ? ENDINGS.stopped : NOTHING_TO_STOP));
      // The turn says so itself, but its card may be far above.
      return turn.card !== undefined && !message.pressedOn ? ENDINGS.stopped : undefined;
    },
  };

  const retry: Command = {
    name: "retry",
    summary: { en: "Run your last message again", zh: "重新处理你的上一条消息" },
    role: "member",
    run({ row, by, conversation, args }): CommandReply {
      const isBusy =
        dispatcher.turnIn(conversation)?.starter.id === by.id ||
        inbox.queue(conversation, "waiting").some(({ message }) => message.senderId === by.id);
      if (isBusy) return { en: "I am still working on your last message.", zh: "你的上一条消息还在处理中。" };
      const rows = inbox.lastTurn(conversation, by.id);
      if (rows.length === 0)
        return { en: "There is nothing of yours to try again here.", zh: "这里没有可以重试的消息。" };
      if (args && args !== String(rows[0]?.turnId))
        return {
          en: "That is not your last message. Please send it again.",
          zh: "那不是你最近的一条消息，请重新发送。",
        };
      inbox.reopen(rows, row);
      dispatcher.wake(conversation);
      return undefined;
    },
  };

  const steer: Command = {
    name: "steer",
    usage: "[text]",
    addsWork: true,
    summary: {
      en: "Hand this text, or your waiting messages, to your running turn",
      zh: "把这段话（或你排队中的消息）插入正在进行的任务",
    },
    role: "member",
    run({ row, by, conversation, args }): CommandReply {
      if (args) {
        dispatcher.hear(inbox.rewrite(row, args), true);
        return HANDED_ON;
      }
      const turn = dispatcher.turnIn(conversation);
      const taken = inbox
        .queue(conversation, "waiting")
        .filter((waiting) => !waiting.command && waiting.message.senderId === by.id && turn?.offer(waiting, true));
      return taken.length > 0
        ? { en: "Handed to the running turn.", zh: "已插入正在进行的任务。" }
        : {
            en: "You have no running turn with messages waiting behind it. Use `/steer` with a text.",
            zh: "没有可以插入的排队消息。请在 `/steer` 后面写上内容。",
          };
    },
  };
  return [stop, retry, steer];
}
