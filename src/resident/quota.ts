import { economyFor, quotaWarning } from "../core/quota.ts";
import type { CallCount } from "../core/status.ts";
import type { Core } from "./core.ts";

/** Tells the owner once for each step down, each month. */
export function warnOfQuota({ store, link, pipeline }: Core, { month, calls, limit }: CallCount): void {
  const { db, notes } = store;
  const { ownerId } = link.identity.known;
  const economy = economyFor(calls, limit);
  const step = `${month} ${limit} ${economy}`;
  if (!ownerId || !limit || economy === "normal" || notes.get("calls", "warned") === step) return;
  db.transaction(() => {
    notes.set("calls", "warned", step);
    pipeline.courier.say({ id: ownerId }, quotaWarning(calls, limit));
  });
}
