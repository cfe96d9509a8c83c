import { createHash } from "node:crypto";
import type { Part } from "../../core/channel.ts";
import { type Destination, type Incoming, replyDestination } from "../../core/message.ts";
import { verbatim } from "../../core/words.ts";
import type { Attachment, Sender } from "../../tools/tool.ts";
import type { Composer } from "../delivery/composer.ts";
import type { Courier } from "../delivery/courier.ts";

/** What one turn's tools send. It sees to it that a drawn picture reaches the chat exactly once. */
export class TurnSender implements Sender {
  /** Whether the user already has something from this turn. */
  hasSentHere = false;
  /** The outbox entries of each message to this conversation that was held up. */
  readonly queuedHere: number[][] = [];
  readonly #here: Destination;
  readonly #sentHere = new Set<string>();
  readonly #drawn = new Map<string, Attachment>();

  constructor(
    private readonly message: Incoming,
    private readonly composer: Composer,
    private readonly courier: Courier,
  ) {
    this.#here = replyDestination(message);
  }

  sendText(markdown: string, target?: string): Promise<string> {
    return this.#send(this.composer.say(this.#here.id, verbatim(markdown)), this.#destination(target));
  }

  async sendFile(attachment: Attachment, target?: string): Promise<string> {
    const to = this.#destination(target);
    if (to === this.#here && attachment.kind === "image") {
      if (this.#sentHere.has(digest(attachment))) return "The user already has this picture.";
      this.#sentHere.add(digest(attachment));
    }
    return this.#send([this.composer.file(attachment)], to);
  }

  showInTheEnd(picture: Attachment): void {
    this.#drawn.set(digest(picture), picture);
  }

  unsentPictures(): Part[] {
    return [...this.#drawn].filter(([id]) => !this.#sentHere.has(id)).map(([, picture]) => this.composer.file(picture));
  }

  async #send(parts: Part[], to: Destination): Promise<string> {
    const receipt = await this.courier.postAndWait(to, parts, { reportTo: this.#here });
    if (receipt.state === "failed") throw new Error(`Feishu refused it: ${receipt.reason}`);
    this.hasSentHere ||= to === this.#here;
    if (receipt.state === "delayed" && to === this.#here) this.queuedHere.push(receipt.ids);
    return receipt.state === "sent"
      ? "Sent."
      : `Queued (${receipt.reason}). It will go out by itself; do not send it again.`;
  }

  #destination(target: string | undefined): Destination {
    const { chatId, chatType, senderId } = this.message;
    const isHere = !target || target === chatId || (chatType === "direct" && target === senderId);
    return isHere ? this.#here : { id: target };
  }
}

function digest({ bytes }: Attachment): string {
  return createHash("sha256").update(bytes).digest("hex");
}
