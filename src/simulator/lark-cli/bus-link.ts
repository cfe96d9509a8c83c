import { createInterface } from "node:readline";
import { BUS_PATH, type BusLine, type BusStatus } from "../bus/protocol.ts";
import { exchange, open } from "./client.ts";
import { configFolder } from "./invocation.ts";

export async function findBus(): Promise<BusStatus | null> {
  return exchange("GET", address()).then(
    ({ body }) => JSON.parse(body.toString()),
    () => null,
  );
}

export async function stopBus(): Promise<void> {
  await exchange("DELETE", address());
}

/** Starts a bus if there is none, and yields its lines until it ends, however it does. */
export async function* attachToBus(key: string): AsyncGenerator<BusLine> {
  try {
    const input = await open("POST", address({ key, pid: String(process.pid) }));
    for await (const line of createInterface({ input })) yield JSON.parse(line);
  } catch {
    return;
  }
}

function address(more: Record<string, string> = {}): string {
  return `${BUS_PATH}?${new URLSearchParams({ folder: configFolder(), ...more })}`;
}
