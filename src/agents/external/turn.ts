import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Input, RunRequest } from "../../core/run.ts";
import { unlessAborted } from "../../core/waiting.ts";
import { fitForModel } from "../../media/pictures.ts";
import type { Connection, Prompt } from "./driver.ts";

/** An agent that is interrupted first leaves a transcript that it can resume. */
const INTERRUPT_GRACE_MS = 1500;

/** Gives the agent the turn's input, and whatever the user adds while it works. */
export async function converse(connection: Connection, { input, steering, signal }: RunRequest): Promise<void> {
  /** A steer that came too late is here too: it has been taken, so it must be answered in this turn. */
  const prompts = [await promptFor(input)];
  let isWorking = false;
  let steers = Promise.resolve();

  async function steer(): Promise<void> {
    const added = isWorking && connection.steer ? await steering.take() : undefined;
    if (!added) return;
    const prompt = await promptFor(added);
    if (!isWorking || !(await connection.steer?.(prompt))) prompts.push(prompt);
  }
  steering.onWaiting(() => {
    steers = steers.then(steer);
    steers.catch(() => undefined);
  });

  for (let prompt = prompts.shift(); prompt; prompt = prompts.shift()) {
    signal.throwIfAborted();
    isWorking = true;
    const work = connection.prompt(prompt);
    try {
      await unlessAborted(work, signal);
    } finally {
      isWorking = false;
      if (signal.aborted) {
        const grace = sleep(INTERRUPT_GRACE_MS, undefined, { ref: false });
        await Promise.race([Promise.allSettled([connection.interrupt(), work]), grace]);
      }
    }
    await unlessAborted(steers, signal);
  }
}

async function promptFor({ text, pictures }: Input): Promise<Prompt> {
  const fitted = await Promise.all(pictures.map(async (path) => fitForModel(await readFile(path))));
  return {
    text,
    pictures: fitted.map(({ bytes, format }) => ({ mimeType: `image/${format}`, data: bytes.toString("base64") })),
  };
}
