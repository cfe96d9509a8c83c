import * as z from "zod";
import type { Log } from "../../core/log.ts";
import { pause, SECOND } from "../../core/time.ts";
import type { LarkCall } from "../request.ts";
import type { EventSource } from "./source.ts";

const TICK_MS = 2 * SECOND;
const JUMP_MS = 30 * SECOND;

const connections = z.object({ online_instance_cnt: z.number() });

/** How many event connections the app has, on any machine. The call is not counted against the quota. */
export function countConnections(call: LarkCall, signal: AbortSignal): Promise<number | undefined> {
  return call({ op: "api", method: "GET", path: "/event/v1/connection" }, signal).then(
    (data) => connections.safeParse(data).data?.online_instance_cnt,
    () => undefined,
  );
}

/** Notices the ways of going deaf that raise no error: sleep, a socket that died silently, and a rival connection. */
export class Vigil {
  /** Other connections that hold the app. Feishu gives each event to one connection at random. */
  rivals = 0;

  constructor(
    private readonly source: EventSource,
    private readonly call: LarkCall,
    private readonly probeMs: number,
    private readonly log: Log,
  ) {}

  start(signal: AbortSignal): void {
    void this.#watchClock(signal);
    if (this.probeMs > 0) void this.#watchConnections(signal);
  }

  async #watchClock(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const expected = Date.now() + TICK_MS;
      await pause(TICK_MS, signal);
      if (Math.abs(Date.now() - expected) > JUMP_MS) this.source.rebuild("the clock jumped, as it does after sleep");
    }
  }

  async #watchConnections(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await pause(this.probeMs, signal);
      const { connection } = this.source;
      const count = connection.state === "listening" ? await countConnections(this.call, signal) : undefined;
      if (count === undefined || this.source.connection !== connection) continue;
      if (count === 0) this.source.rebuild("Feishu no longer knows of the connection");
      // Once more after a rival has gone, for what it took since the last look.
      else if (count > 1 || this.rivals > 0) this.source.emit("dropped");
      if (count > 1 && this.rivals === 0)
        this.log.warn({ connections: count }, "another connection is taking a share of this app's events");
      this.rivals = Math.max(0, count - 1);
    }
  }
}
