import type { Settings } from "../config/settings.ts";
import type { Finding } from "../core/finding.ts";
import type { Words } from "../core/words.ts";

export interface Feature {
  name: Words;
  /** Each entry is one need: the smallest scope that meets it, then wider ones that do too. */
  scopes: [smallest: string, ...wider: string[]][];
  /** How bad it is to be without. */
  lack(settings: Settings): Exclude<Finding["state"], "ok">;
}

export const FEATURES: Feature[] = [
  {
    name: { en: "direct messages", zh: "接收单聊消息" },
    scopes: [["im:message.p2p_msg:readonly", "im:message.p2p_msg"]],
    lack: (): "fail" => "fail",
  },
  {
    name: { en: "answering", zh: "发送回复" },
    scopes: [["im:message:send_as_bot", "im:message"]],
    lack: (): "fail" => "fail",
  },
  {
    name: { en: "finding the owner", zh: "查找所有者" },
    scopes: [["application:application:self_manage", "admin:app.info:readonly"]],
    lack: ({ owner }): "off" | "fail" => (owner ? "off" : "fail"),
  },
  {
    name: { en: "mentions in groups", zh: "群聊中的 @" },
    scopes: [
      ["im:message.group_at_msg:readonly", "im:message.group_at_msg", "im:message.group_msg"],
      ["im:chat:read", "im:chat:readonly", "im:chat"],
    ],
    lack: (): "warn" => "warn",
  },
  {
    name: { en: "streaming cards", zh: "流式卡片" },
    scopes: [["cardkit:card:write"]],
    lack: ({ reply }): "warn" | "off" => (reply.streaming ? "warn" : "off"),
  },
  {
    name: { en: "reactions", zh: "表情回应" },
    scopes: [["im:message.reactions:write_only", "im:message"]],
    lack: ({ reply }): "warn" | "off" => (reply.streaming ? "off" : "warn"),
  },
  {
    name: { en: "sending pictures and files", zh: "发送图片和文件" },
    scopes: [["im:resource", "im:resource:upload"]],
    lack: (): "warn" => "warn",
  },
  {
    name: { en: "attachments, quotes and catching up", zh: "附件、引用和补收消息" },
    scopes: [["im:message:readonly", "im:message"]],
    lack: (): "warn" => "warn",
  },
  {
    name: { en: "group history, and group messages without a mention", zh: "群聊历史和未 @ 机器人的群消息" },
    scopes: [["im:message.group_msg"]],
    lack: ({ groups }): "warn" | "off" =>
      groups.policy === "open" || groups.alsoOnReply || groups.keywords.length > 0 ? "warn" : "off",
  },
  {
    name: { en: "document comments", zh: "文档评论" },
    scopes: [
      ["docs:document.comment:read", "drive:drive:readonly", "drive:drive"],
      ["docs:document.comment:create", "drive:drive"],
      ["docx:document:readonly", "docx:document"],
    ],
    lack: (settings): "warn" | "off" => (usesSocket(settings) ? "warn" : "off"),
  },
];

export function usesSocket(settings: Settings): boolean {
  return settings.events === "socket";
}
