import { messageOf } from "../../core/errors.ts";
import { code } from "../../core/markdown.ts";
import { type Destination, replyDestination } from "../../core/message.ts";
import type { Store } from "../../store/store.ts";
import type { Courier } from "../delivery/courier.ts";
import type { Command, CommandReply } from "./command.ts";

const SCOPE = "restart";

export interface Restarter {
  /** Rejects if Roost would not start with the settings as they are now. */
  check(): Promise<unknown>;
  restart(): void;
}

export function restartCommand({ notes }: Store, { check, restart }: Restarter): Command {
  return {
    name: "restart",
    summary: { en: "Restart Roost with the present settings", zh: "按当前配置重启 Roost" },
    role: "admin",
    async run({ conversation, message, signal }): Promise<CommandReply> {
      const problem = await check().then(
        () => undefined,
        (error) => code(messageOf(error), 600),
      );
      if (problem) {
        return {
          en: `I am not restarting, since I would not come back: ${problem}`,
          zh: `没有重启，因为重启后将无法启动：${problem}`,
        };
      }
      signal.throwIfAborted();
      notes.set(SCOPE, conversation, replyDestination(message));
      // After the command has been marked as done, or the next process would run it again.
      setImmediate(restart);
      return { en: "Restarting.", zh: "正在重启。" };
    },
  };
}

/** Call at the start. It returns what tells those who asked for the restart, once Roost can hear them again. */
export function restartConfirmation({ db, notes }: Store, courier: Courier): () => void {
  const waiting = notes.all<Destination>(SCOPE);
  return () => {
    for (const [conversation, to] of waiting) {
      db.transaction(() => {
        notes.set(SCOPE, conversation, undefined);
        courier.say(to, { en: "I am back.", zh: "重启完成。" });
      });
    }
    waiting.clear();
  };
}
