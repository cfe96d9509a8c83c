import { expect } from "vitest";
import { connect } from "../../src/resident/terminal/client.ts";

export const sessionOf = ({ stderr }) => /^Session: (\w+)$/m.exec(stderr)[1];

/** A terminal without a screen, in this process. */
export async function sit(desk, opening = {}) {
  const news = [];
  const line = await connect(desk.env, { onNews: (one) => news.push(one), onLost: () => news.push({ type: "lost" }) });
  const last = (type) => news.findLast((one) => one.type === type);
  await line.api.open({ folder: desk.project, ...opening });
  return {
    ...line,
    news,
    last,
    /** Resolves to what came of it, once the work has ended or waits. */
    async say(text, more = {}) {
      const from = news.length;
      await line.api.say({ text, ...more });
      await expect
        .poll(() => !last("state").isBusy || news.slice(from).some(({ type }) => type === "request"))
        .toBe(true);
      return news
        .slice(from)
        .map(({ delta, view }) => delta ?? view?.markdown ?? "")
        .join("");
    },
  };
}
