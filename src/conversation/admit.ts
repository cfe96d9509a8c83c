import { type Admission, decideAdmission, type Identity } from "../core/admission.ts";
import type { Log } from "../core/log.ts";
import type { Incoming } from "../core/message.ts";
import type { Store } from "../store/store.ts";

/** Anyone's messages are held while the owner is unknown, so their number is bounded. */
const MAX_HELD = 1000;

/** The one door through which work enters. */
export class Door {
  constructor(
    private readonly store: Store,
    private readonly identity: Identity,
    private readonly onWaiting: (conversation: string) => void,
    private readonly log: Log,
  ) {}

  admit(message: Incoming): void {
    const { inbox } = this.store;
    const admission = decideAdmission(message, this.identity);
    if (admission.verdict === "accept" || (admission.verdict === "hold" && inbox.count("held") < MAX_HELD)) {
      const row = inbox.add(message, admission.verdict === "accept" ? "waiting" : "held");
      this.log.info({ message: message.id }, row ? "accepted" : "ignored a duplicate");
      if (row) this.onWaiting(row.conversation);
    } else this.#turnAway(message, admission);
  }

  /** Decides the messages that arrived before the identity was known. */
  reviewHeld(): void {
    const { db, inbox } = this.store;
    db.transaction(() => {
      for (const { id, conversation, message } of inbox.inState("held")) {
        const admission = decideAdmission(message, this.identity);
        if (admission.verdict === "accept") {
          inbox.setState(id, "waiting");
          this.onWaiting(conversation);
        } else if (admission.verdict !== "hold") {
          inbox.remove(id);
          this.#turnAway(message, admission);
        }
      }
    });
  }

  #turnAway(message: Incoming, admission: Admission): void {
    if (admission.verdict === "ignore") return;
    const reason = admission.verdict === "refuse" ? admission.reason : "the owner is unknown";
    this.store.refusals.add(message, reason);
    this.log.info({ message: message.id, sender: message.senderId, reason }, "refused");
  }
}
