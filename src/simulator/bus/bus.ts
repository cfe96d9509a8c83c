import { randomInt } from "node:crypto";
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { decodeFrame, encodeFrame } from "../frames.ts";
import { APP, PRESS_EVENT } from "../ids.ts";
import type { BusLine, BusStatus, PlatformEvent } from "./protocol.ts";

const IDLE_MS = 30_000;
const RECONNECT_MS = 1000;
const RETRIED_CODES = [1, 1000040343];

interface Consumer {
  key: string;
  pid: number;
  output: ServerResponse;
}

/** Owns the only socket, acknowledges every event at once, and passes it to whoever is attached for its key. */
export class Bus {
  /** Above any real process id, so that a signal sent to it hits nothing. */
  readonly #pid = randomInt(5_000_000, 9_000_000);
  /** Each consumer, with the number of its last event. */
  readonly #consumers = new Map<Consumer, number>();
  readonly #life = new AbortController();
  #socket: WebSocket | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(
    private readonly platformUrl: string,
    private readonly overflowing: Set<string>,
  ) {
    void this.#stayConnected();
  }

  get isRunning(): boolean {
    return !this.#life.signal.aborted;
  }

  get status(): BusStatus {
    return { pid: this.#pid, consumerPids: [...this.#consumers.keys()].map(({ pid }) => pid) };
  }

  attach(consumer: Consumer, hasStartedBus: boolean): void {
    const holder = [...this.#consumers.keys()].find(({ key }) => key === PRESS_EVENT && key === consumer.key);
    if (holder) {
      const reason = `another consumer (pid ${holder.pid}) is already running for this subscription`;
      tell(consumer, { type: "rejected", reason });
      consumer.output.end();
      return;
    }
    clearTimeout(this.#idle);
    this.#consumers.set(consumer, 0);
    consumer.output.on("close", () => {
      this.#consumers.delete(consumer);
      if (this.isRunning && this.#consumers.size === 0) this.#idle = setTimeout(() => this.stop(), IDLE_MS).unref();
    });
    tell(consumer, { type: "attached", startedPid: hasStartedBus ? this.#pid : undefined });
  }

  stop(): void {
    this.#life.abort();
    clearTimeout(this.#idle);
    this.#socket?.terminate();
    for (const { output } of this.#consumers.keys()) output.end();
    this.#consumers.clear();
  }

  async #stayConnected(): Promise<void> {
    for (let attempt = 1; this.isRunning; attempt++) {
      const wasConnected = await this.#connect().catch(() => false);
      if (wasConnected) attempt = 1;
      else await sleep(RECONNECT_MS, undefined, { ref: false });
      this.#announce(`reconnecting (attempt ${attempt})`);
    }
  }

  /** Resolves when the socket closes, and says whether it ever opened. */
  async #connect(): Promise<boolean> {
    const body = JSON.stringify({ AppID: APP.id, AppSecret: APP.secret });
    const { signal } = this.#life;
    const reply = await fetch(`${this.platformUrl}/callback/ws/endpoint`, { method: "POST", body, signal });
    const { code, data } = (await reply.json()) as { code: number; data?: { URL: string } };
    if (reply.ok && !data && !RETRIED_CODES.includes(code)) this.stop();
    if (!data || !this.isRunning) return false;

    const socket = new WebSocket(data.URL);
    this.#socket = socket;
    let hasOpened = false;
    socket.on("open", () => {
      hasOpened = true;
      this.#announce("connected");
    });
    socket.on("message", (bytes: Buffer) => {
      const frame = decodeFrame(bytes);
      if (!frame.payload || frame.kind !== "data") return;
      socket.send(encodeFrame({ ...frame, payload: Buffer.from('{"code":200}') }));
      this.#publish(JSON.parse(Buffer.from(frame.payload).toString()));
    });
    await new Promise((closed) => socket.on("close", closed).on("error", closed));
    if (hasOpened) this.#announce("disconnected");
    return hasOpened;
  }

  #publish(event: PlatformEvent<{ message?: { message_id: string } }>): void {
    const isDropped = this.overflowing.delete(event.event.message?.message_id ?? "");
    for (const [consumer, last] of this.#consumers) {
      if (consumer.key !== event.header.event_type) continue;
      this.#consumers.set(consumer, last + 1);
      if (!isDropped) tell(consumer, { type: "event", sequence: last + 1, event });
    }
  }

  #announce(state: string): void {
    for (const consumer of this.#consumers.keys()) tell(consumer, { type: "source", state });
  }
}

function tell({ output }: Consumer, line: BusLine): void {
  output.write(`${JSON.stringify(line)}\n`);
}
