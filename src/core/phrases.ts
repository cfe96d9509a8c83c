import type { Notice, RunView } from "./run.ts";

/** Everything that Roost itself says in a chat. */
const en = {
  failed: (reason: string): string => `I could not finish this: ${reason}`,
  done: "Done.",
  interrupted:
    "I was interrupted while working on this, and may have done part of it. I have not started it again; send it once more if you want me to.",
  unreadable: (kind: string): string => `I cannot read this kind of message (${kind}). Text and pictures work.`,
  continuedInFile: "This is only the start. The whole answer is in the attached file.",
  undelivered: (name: string | undefined, reason: string): string =>
    `I could not deliver ${name ?? "a message"}: ${reason}`,
  blockedByAudit: "Your organisation's content filter blocked my reply.",
  pictureNotFetched: (n: number, reason: string): string => `Picture ${n} could not be fetched: ${reason}`,
  pictureNotRead: (n: number, reason: string): string => `Picture ${n} could not be read: ${reason}`,
  stepLimit: (steps: number): string => `I stopped after ${steps} steps. Say "continue" and I will go on.`,
  "no-vision-model": "I could not look at your pictures, because no vision model is set (FEISHU_VISION_MODEL).",
  "pictures-refused": "The model refused the pictures, so I answered without them.",
  "tools-refused": "The model refused my tools, so I answered without them.",
  "history-set-aside": "The model refused our earlier conversation, so I have set it aside and started afresh.",
  "cut-short": "The model reached its output limit, so this answer is cut short.",
};

export type Phrases = typeof en;

const zh: Phrases = {
  failed: (reason): string => `这条消息没能处理完：${reason}`,
  done: "已完成。",
  interrupted: "处理这条消息时我被中断了，可能已经做了一部分。我没有自动重做；如有需要，请再发一次。",
  unreadable: (kind): string => `我还读不了这类消息（${kind}），文字和图片都可以。`,
  continuedInFile: "以上只是开头，完整回答见附件。",
  undelivered: (name, reason): string => `${name ?? "有一条消息"}未能送达：${reason}`,
  blockedByAudit: "我的回复被企业的内容审核拦截了。",
  pictureNotFetched: (n, reason): string => `第 ${n} 张图片下载失败：${reason}`,
  pictureNotRead: (n, reason): string => `第 ${n} 张图片无法识别：${reason}`,
  stepLimit: (steps): string => `已执行 ${steps} 步，先停在这里。回复“继续”我就接着做。`,
  "no-vision-model": "还没有设置视觉模型（FEISHU_VISION_MODEL），我看不到你发的图片。",
  "pictures-refused": "模型拒绝了图片，这次回答没有参考图片。",
  "tools-refused": "模型不接受工具调用，这次回答没有使用工具。",
  "history-set-aside": "模型拒绝了之前的对话内容，我已将其搁置并重新开始。",
  "cut-short": "模型达到了输出上限，回答不完整。",
};

export const PHRASES = { en, zh };
export type Language = keyof typeof PHRASES;

/** The Markdown for a finished run: notices first, since an unclosed code fence would swallow what follows it. */
export function replyText({ text, notices, end }: RunView, say: Phrases): string {
  const warnings = new Set(notices.map((notice) => noticeText(notice, say)));
  if (end?.outcome === "failed") warnings.add(say.failed(end.reason));
  return [...[...warnings].map((warning) => `⚠️ ${warning}`), text.trim()].filter(Boolean).join("\n\n");
}

function noticeText(notice: Notice, say: Phrases): string {
  switch (notice.about) {
    case "picture-not-fetched":
      return say.pictureNotFetched(notice.number, notice.reason);
    case "picture-not-read":
      return say.pictureNotRead(notice.number, notice.reason);
    case "step-limit":
      return say.stepLimit(notice.steps);
    default:
      return say[notice.about];
  }
}
