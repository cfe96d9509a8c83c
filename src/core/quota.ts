import type { Words } from "./words.ts";

/** How freely calls are spent on showing progress. Answers themselves always go out. */
export type Economy = "normal" | "thrifty" | "minimal";

export function economyFor(calls: number, limit: number = Number.POSITIVE_INFINITY): Economy {
  if (calls >= 0.95 * limit) return "minimal";
  return calls >= 0.8 * limit ? "thrifty" : "normal";
}

export function quotaWarning(calls: number, limit: number): Words {
  const isMinimal = economyFor(calls, limit) === "minimal";
  return {
    en: `I have made ${calls} of this month's ${limit} Feishu calls, so from now on ${isMinimal ? "I send only finished answers" : "my cards update less often"}.`,
    zh: `本月 ${limit} 次飞书调用额度已用 ${calls} 次，接下来${isMinimal ? "我只发送最终回答" : "卡片的更新会慢一些"}。`,
  };
}
