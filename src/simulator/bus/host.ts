import type { IncomingMessage, ServerResponse } from "node:http";
import { sendJson } from "../loopback.ts";
import { Bus } from "./bus.ts";

/**
 * The real lark-cli forks a detached bus for each configuration folder. The stand-in's buses live in the simulator
 * instead, so they outlive their consumers, cost no process, and end when the simulator does.
 */
export class BusHost {
  /** Messages whose next event a bus will drop. */
  readonly overflowing = new Set<string>();
  readonly #buses = new Map<string, Bus>();

  constructor(private readonly platformUrl: string) {}

  serve(request: IncomingMessage, response: ServerResponse): void {
    const query = new URL(request.url ?? "", this.platformUrl).searchParams;
    const folder = query.get("folder") ?? "";
    const known = this.#buses.get(folder);
    const running = known?.isRunning ? known : undefined;
    if (request.method === "POST") {
      const bus = running ?? new Bus(this.platformUrl, this.overflowing);
      this.#buses.set(folder, bus);
      bus.attach({ key: query.get("key") ?? "", pid: Number(query.get("pid")), output: response }, !running);
      return;
    }
    if (request.method === "DELETE") running?.stop();
    sendJson(response, 200, running?.status ?? null);
  }

  killAll(): void {
    for (const bus of this.#buses.values()) bus.stop();
  }
}
