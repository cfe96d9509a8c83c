import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Channel, FilePart, Part } from "../core/channel.ts";
import type { Phrases } from "../core/phrases.ts";
import type { Mask } from "../core/secrets.ts";
import type { Attachment } from "../tools/tool.ts";

/** More messages than this would bury the chat. */
const MAX_PIECES = 4;

/** Turns what Roost wants to say into parts for the outbox. Secrets are masked here, on every path out. */
export class Composer {
  constructor(
    private readonly channel: Channel,
    private readonly outgoingFolder: string,
    private readonly say: Phrases,
    private readonly mask: Mask,
  ) {}

  text(markdown: string): Part[] {
    const pieces: string[] = [];
    for (const piece of this.channel.split(this.mask(markdown))) {
      if (pieces.push(piece) > MAX_PIECES)
        return [...[pieces[0] ?? "", this.say.continuedInFile].map(asCard), this.document(markdown)];
    }
    return pieces.map(asCard);
  }

  document(markdown: string): FilePart {
    return this.file({ kind: "file", name: "answer.md", bytes: Buffer.from(markdown) });
  }

  /** The outbox gets a copy, since the original may change or go before the message can be sent. */
  file({ kind, name, bytes }: Attachment): FilePart {
    const path = join(this.outgoingFolder, randomUUID());
    // Keys are ASCII, and Latin-1 carries every other byte through unchanged.
    const masked = kind === "file" ? Buffer.from(this.mask(bytes.toString("latin1")), "latin1") : bytes;
    mkdirSync(this.outgoingFolder, { recursive: true });
    writeFileSync(path, masked, { flush: true });
    return { kind, path, name: this.mask(name) };
  }
}

function asCard(markdown: string): Part {
  return { kind: "text", markdown, form: "card" };
}
