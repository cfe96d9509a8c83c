import { EventEmitter } from "node:events";
import pRetry from "p-retry";
import { z } from "zod";
import type { Identity } from "../core/admission.ts";
import { messageOf } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import type { LarkCall } from "./request.ts";

const OWNED_BY_A_MEMBER = 2;

const application = z.object({
  app: z.object({
    creator_id: z.string().optional(),
    owner: z.object({ type: z.number(), owner_type: z.number(), owner_id: z.string() }).partial().optional(),
  }),
});

/** Learns who owns the app and who the bot is. It keeps trying, as the cause may be a scope not yet granted. */
export class IdentityLookup extends EventEmitter<{ learned: [] }> {
  readonly known: Identity = {};
  readonly problems: Partial<Record<keyof Identity, string>> = {};

  constructor(
    private readonly call: LarkCall,
    private readonly log: Log,
  ) {
    super();
  }

  start(ownerOverride: string | undefined, signal: AbortSignal): void {
    this.known.ownerId = ownerOverride;
    if (!ownerOverride) this.#learn("ownerId", () => this.#owner(signal), signal);
    this.#learn("botId", async () => String(await this.call({ op: "bot-id" }, signal)), signal);
  }

  async #owner(signal: AbortSignal): Promise<string> {
    const request = {
      op: "get",
      path: "/open-apis/application/v6/applications/me",
      params: { lang: "zh_cn" },
    } as const;
    const app = application.safeParse(await this.call(request, signal)).data?.app;
    const isMember = (app?.owner?.type ?? app?.owner?.owner_type) === OWNED_BY_A_MEMBER;
    const id = (isMember && app?.owner?.owner_id) || app?.creator_id;
    if (!id) throw new Error("Feishu names no owner for this app");
    return id;
  }

  #learn(field: keyof Identity, lookUp: () => Promise<string>, signal: AbortSignal): void {
    const onFailedAttempt = ({ error }: { error: Error }): void => {
      if (!signal.aborted && this.problems[field] !== error.message)
        this.log.warn({ error: messageOf(error) }, `cannot look up ${field}`);
      this.problems[field] = error.message;
    };
    pRetry(lookUp, {
      retries: Number.POSITIVE_INFINITY,
      minTimeout: 500,
      maxTimeout: 3_600_000,
      signal,
      onFailedAttempt,
    }).then(
      (id) => {
        this.known[field] = id;
        delete this.problems[field];
        this.emit("learned");
      },
      () => undefined, // Only stopping ends the retries.
    );
  }
}
