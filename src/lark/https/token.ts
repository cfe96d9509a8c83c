import * as z from "zod";
import { CallError, isPassing } from "../../core/channel.ts";
import { messageOf } from "../../core/errors.ts";
import { MINUTE } from "../../core/time.ts";
import { exchange, json } from "./exchange.ts";

const RENEW_EARLY_MS = 5 * MINUTE;

const issued = z.object({ tenant_access_token: z.string(), expire: z.number() });

export interface Credentials {
  baseUrl: string;
  appId: string;
  appSecret: string;
}

/** The tenant token. However many calls need it at once, it is fetched once. */
export class Token {
  #held: { value: string; renewAt: number } | undefined;
  #fetching: Promise<string> | undefined;

  constructor(
    private readonly credentials: Credentials,
    private readonly timeoutMs: number,
  ) {}

  async get(): Promise<string> {
    if (this.#held && Date.now() < this.#held.renewAt) return this.#held.value;
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined;
    });
    return this.#fetching;
  }

  /** A rejection that comes late must not discard the token's successor. */
  discard(rejected: string): void {
    if (this.#held?.value === rejected) this.#held = undefined;
  }

  async #fetch(): Promise<string> {
    const { baseUrl, appId, appSecret } = this.credentials;
    const body = json({ app_id: appId, app_secret: appSecret });
    try {
      const reply = await exchange(baseUrl, {
        method: "POST",
        path: "/auth/v3/tenant_access_token/internal",
        body,
        timeoutMs: this.timeoutMs,
      });
      const { tenant_access_token: value, expire } = issued.parse(reply);
      this.#held = { value, renewAt: Date.now() + expire * 1000 - RENEW_EARLY_MS };
      return value;
    } catch (error) {
      // Whatever went wrong, the message that needed the token is not to blame.
      if (isPassing(error)) throw new CallError("transient", messageOf(error));
      throw new CallError("setup", `Feishu refused the app's id or secret: ${messageOf(error)}`);
    }
  }
}
