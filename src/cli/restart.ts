import { checkSetup } from "../resident/setup.ts";
import { start } from "./start.ts";
import { stop } from "./stop.ts";

export async function restart(): Promise<void> {
  // A bad setting must not take down a resident that works.
  await checkSetup(process.env);
  await stop();
  await start();
}
