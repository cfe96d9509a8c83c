import type { Role } from "../core/access.ts";
import type { Identity } from "../core/admission.ts";
import { TERMINAL_USER } from "../core/terminal.ts";
import type { Invitations } from "../store/invitations.ts";

/** Who is who. It is asked anew for every message, so an invitation or a removal counts at once. */
export class People {
  constructor(
    readonly identity: Identity,
    readonly invitations: Invitations,
  ) {}

  roleOf({ senderId, chatId }: { senderId: string; chatId: string }): Role | undefined {
    if (senderId === this.identity.ownerId || senderId === TERMINAL_USER) return "owner";
    return this.invitations.get(senderId)?.role ?? (this.invitations.get(chatId) && "member");
  }

  nameOf(id: string): string | undefined {
    return this.invitations.get(id)?.name || undefined;
  }
}
