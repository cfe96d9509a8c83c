import type { Incoming, Posted, Resource } from "../../core/message.ts";
import { attributed, describeSpeaker, quoteName } from "../../core/quoting.ts";
import { replaceMarkers, retell } from "../../core/resources.ts";
import { clip } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import type { Attachment } from "./attachments.ts";
import type { Quote } from "./context.ts";
import { longMaterial, material } from "./material.ts";
import type { Surroundings } from "./surroundings.ts";

const FORWARD_LENGTH = 30_000;
const DISCUSSION_LENGTH = { each: 1500, inAll: 12_000 };
/** A file cannot carry a mention, so in a group people send it first and ask about it afterwards. */
const JUST_SENT_MS = 5 * MINUTE;
/** A picture that is sent as a file, to keep its quality, is still a picture. */
const PICTURE_NAME = /\.(png|jpe?g|webp|gif)$/i;
const MAY_LACK_FILES = "[This message could not be fetched whole, so files attached to it may be missing]";

/** Writes the parts of a prompt, and numbers their resources through the whole turn in the order of writing. */
export class Draft {
  readonly attachments: Attachment[] = [];

  constructor(private readonly around: Surroundings) {}

  async message(message: Incoming): Promise<string> {
    const text = replaceMarkers(message, (resource) => this.#attach(resource, !message.isSecondHand));
    if (message.isSecondHand) return longMaterial("Passed on by the user", text, FORWARD_LENGTH, this.around.folder);
    return message.isIncomplete ? `${text}\n\n${MAY_LACK_FILES}` : text;
  }

  quote(quote: Quote): Promise<string> {
    const text = retell(quote, (resource) => this.#attach(resource, false));
    const { quoteLength, folder } = this.around;
    return longMaterial(`The user is replying to this message from ${quote.author}`, text, quoteLength, folder);
  }

  /** Keeps the newest messages that fit. */
  discussion(messages: Posted[], asker: Incoming): string {
    const entries: string[] = [];
    let room = DISCUSSION_LENGTH.inAll;
    for (const message of messages.toReversed()) {
      if (room <= 0) break;
      const isMeant = message.senderId === asker.senderId && asker.sentAt - message.sentAt <= JUST_SENT_MS;
      const text = retell(message, (resource) => (isMeant ? this.#attach(resource, false) : unfetched(resource)));
      const entry = attributed(message, clip(text, DISCUSSION_LENGTH.each));
      entries.unshift(entry);
      room -= entry.length;
    }
    const rest = messages.length - entries.length;
    const source = `Recent discussion in this group${rest > 0 ? `, without ${rest} earlier messages` : ""}`;
    return entries.length > 0 ? material(source, entries.join("\n")) : "";
  }

  speaker(message: Incoming): string {
    return message.chatType === "group" ? `[In a group, ${describeSpeaker(message)} says to you:]` : "";
  }

  #attach(resource: Resource, isOwn: boolean): string {
    const kind = resource.kind === "file" && PICTURE_NAME.test(resource.name ?? "") ? "picture" : resource.kind;
    const known = this.attachments.find(({ key }) => key === resource.key);
    const number = known?.number ?? this.attachments.length + 1;
    if (!known) this.attachments.push({ ...resource, kind, number, isOwn, source: resource });
    return `[${kind} ${number}]`;
  }
}

function unfetched({ kind, name }: Resource): string {
  return `[${kind}${name ? ` ${quoteName(name)}` : ""}, which you get if the user quotes it]`;
}
