import type { Words } from "../../core/words.ts";

export const PICTURES_REFUSED: Words = {
  en: "The model refused the pictures, so I answered without them.",
  zh: "模型拒绝了图片，这次回答没有参考图片。",
};

export const TOOLS_REFUSED: Words = {
  en: "The model refused my tools, so I answered without them.",
  zh: "模型不接受工具调用，这次回答没有使用工具。",
};

export const HISTORY_SET_ASIDE: Words = {
  en: "The model refused our earlier conversation, so I have set it aside and started afresh.",
  zh: "模型拒绝了之前的对话内容，我已将其搁置并重新开始。",
};

export const EMPTY_ANSWER: Words = { en: "the model gave an empty answer", zh: "模型的回答是空的" };

export function cutShort({ en, zh }: Words): Words {
  return { en: `This answer is cut short: ${en}.`, zh: `回答不完整：${zh}。` };
}

export function stepLimit(steps: number): Words {
  return {
    en: `I stopped after ${steps} steps. Say "continue" and I will go on.`,
    zh: `已执行 ${steps} 步，先停在这里。回复“继续”我就接着做。`,
  };
}
