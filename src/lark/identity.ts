import { EventEmitter } from "node:events";
import * as z from "zod";
import type { Identity } from "../core/admission.ts";
import { backoffMs } from "../core/backoff.ts";
import { isPassing } from "../core/channel.ts";
import { messageOf } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { MINUTE, pause, SECOND } from "../core/time.ts";
import type { LarkCall } from "./request.ts";

const OWNED_BY_A_MEMBER = 2;
const RETRY = { firstMs: 250, maxMs: 15 * SECOND };
const AWAIT_OWNER = { firstMs: SECOND, maxMs: 30 * MINUTE };

const application = z.object({
  app: z.object({
    creator_id: z.string().optional(),
    owner: z.object({ type: z.number(), owner_type: z.number(), owner_id: z.string() }).partial().optional(),
  }),
});

/** Learns who owns the app and who the bot is. It keeps trying, as the cause may be a scope not yet granted. */
export class IdentityLookup extends EventEmitter<{ owner: []; learned: [] }> {
  readonly problems: Partial<Record<keyof Identity, string>> = {};

  constructor(
    readonly known: Identity,
    private readonly call: LarkCall,
    private readonly log: Log,
  ) {
    super();
  }

  start(signal: AbortSignal): void {
    if (this.known.ownerId) this.#announce("ownerId");
    void this.#learn("ownerId", () => lookUpOwner(this.call, signal), signal);
    void this.#learn("botId", async () => String(await this.call({ op: "bot-id" }, signal)), signal);
  }

  /** One try. */
  findOwner(): Promise<string> {
    return lookUpOwner(this.call);
  }

  async #learn(field: keyof Identity, lookUp: () => Promise<string>, signal: AbortSignal): Promise<void> {
    for (let failures = 1; !this.known[field] && !signal.aborted; failures++) {
      const id = await lookUp().catch(async (error) => {
        if (!signal.aborted && this.problems[field] !== messageOf(error))
          this.log.warn({ error: messageOf(error) }, `cannot look up ${field}`);
        this.problems[field] = messageOf(error);
        await pause(backoffMs(failures, isPassing(error) ? RETRY : AWAIT_OWNER, Math.random()), signal);
      });
      if (id) this.known[field] = id;
      if (this.known[field] && !signal.aborted) this.#announce(field);
    }
  }

  #announce(field: keyof Identity): void {
    delete this.problems[field];
    if (field === "ownerId") this.emit("owner");
    this.emit("learned");
  }
}

export async function lookUpOwner(call: LarkCall, signal?: AbortSignal): Promise<string> {
  const reply = await call(
    { op: "api", method: "GET", path: "/application/v6/applications/me", query: { lang: "zh_cn" } },
    signal,
  );
  const app = application.safeParse(reply).data?.app;
  const isMember = (app?.owner?.type ?? app?.owner?.owner_type) === OWNED_BY_A_MEMBER;
  const id = (isMember && app?.owner?.owner_id) || app?.creator_id;
  if (!id) throw new Error("Feishu names no owner for this app");
  return id;
}
