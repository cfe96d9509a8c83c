import { findBus, stopBus } from "./bus-link.ts";
import type { Invocation } from "./invocation.ts";

export async function stop(call: Invocation): Promise<void> {
  const { appId } = call.app();
  const bus = await findBus();
  if (!bus) return console.log(`No bus running for ${appId}`);
  const { pid, consumerPids } = bus;
  if (consumerPids.length === 0 || call.has("force")) {
    await stopBus();
    return console.log(`Bus stopped for ${appId} (pid=${pid})`);
  }
  const consumers = `${consumerPids.length} active consumer(s) (pids: [${consumerPids.join(" ")}])`;
  console.error(`Refused stopping ${appId}: ${consumers}; use --force to override`);
  process.exitCode = 2;
}
