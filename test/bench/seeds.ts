// What a profile holds after long use.
import { DAY, HOUR, MINUTE } from "../../src/core/time.ts";
import { OWNER_CHAT } from "../../src/simulator/ids.ts";
import { Memory } from "../../src/store/memory.ts";

const CHINESE = "会议 报销 预算 项目 进度 客户 合同 周报 上线 测试 设计 文档 星期 事情 安排".split(" ");

export function seedMemory(rig, count) {
  rig.seed(({ db }) => {
    const memory = new Memory(db);
    for (let n = 0; n < count; n++) {
      const word = (_, k) => (k % 2 ? CHINESE[(n * k) % CHINESE.length] : `word${(n * 31 + k * k) % 5000}`);
      memory.add({ person: "owner", place: "" }, "said", Array.from({ length: 40 }, word).join(" "));
    }
  });
}

export function seedJobs(rig, count, dueAt, chat = () => OWNER_CHAT) {
  const plan = {
    schedule: { kind: "every", everyMs: DAY, anchor: dueAt - DAY },
    zone: "Asia/Shanghai",
    catchUpMs: 2 * HOUR,
    prompt: "Summarise the day.",
    isReminder: false,
    timeoutMs: 10 * MINUTE,
    allowance: { calls: [], targets: [], decider: "owner" },
  };
  rig.seed(({ jobs }) => {
    for (let n = 0; n < count; n++) jobs.add(`job-${n}`, undefined, { ...plan, to: { id: chat() } }, dueAt);
  });
}
