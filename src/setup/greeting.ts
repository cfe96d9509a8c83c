import { randomUUID } from "node:crypto";
import type { Settings } from "../config/settings.ts";
import type { App } from "../doctor/app.ts";
import { lookUpOwner } from "../lark/identity.ts";

const HELLO = { en: "Hello! I am your Roost bot.", zh: "你好！我是你的 Roost 机器人。" };
const READY = {
  en: "Send me a task, or /help to see the commands.",
  zh: "直接把任务发给我吧，发送 /help 可以查看命令。",
};
const NOT_YET = {
  en: "I can hear you once you have run: ",
  zh: "运行这条命令后，我就能收到你的消息了：",
};

/** Opens the owner's direct chat with the bot. `startCommand` is given if Roost is not running yet. */
export async function greetOwner({ call, brand }: App, settings: Settings, startCommand?: string): Promise<void> {
  const language = settings.language ?? (brand === "lark" ? "en" : "zh");
  const text = `${HELLO[language]}\n${startCommand ? NOT_YET[language] + startCommand : READY[language]}`;
  const to = { id: settings.owner ?? (await lookUpOwner(call)) };
  await call({ op: "send", to, type: "text", content: JSON.stringify({ text }), key: randomUUID() });
}
