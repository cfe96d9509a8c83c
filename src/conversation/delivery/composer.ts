import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Channel, FilePart, Part, TextPart, View } from "../../core/channel.ts";
import { mapView } from "../../core/delivery.ts";
import { paragraphs } from "../../core/markdown.ts";
import { isDocument } from "../../core/message.ts";
import { isMaskable, type Mask } from "../../core/secrets.ts";
import { head } from "../../core/text.ts";
import type { Language, Words } from "../../core/words.ts";
import type { Attachment } from "../../tools/tool.ts";

/** More messages than this would bury the chat. */
const MAX_PIECES = 4;
/** More than one card holds. */
const PREVIEW_LENGTH = 40_000;

const IN_FILE: Words = {
  en: "This is only the start. The whole text is in the attached file.",
  zh: "以上只是开头，完整内容见附件。",
};
const IN_DIRECT_CHAT: Words = {
  en: "This is only the start. I am sending you the whole text as a file, in our direct chat.",
  zh: "以上只是开头，完整内容我会以文件的形式私聊发给你。",
};
const MORE_TO_COME: Words = {
  en: "This card is full. The rest follows when I am done.",
  zh: "卡片已写满，其余内容会在完成后发出。",
};

/** Something to say: Markdown, or a whole card. */
export type Speech = Words | ((language: Language) => View);

/** Turns what Roost wants to say into parts for the outbox. Secrets are masked here, on every path out. */
export class Composer {
  constructor(
    private readonly channel: Pick<Channel, "split">,
    private readonly outgoingFolder: string,
    private readonly mask: Mask,
    readonly languageOf: (chatId: string) => Language,
  ) {}

  /** The first part has the frame: title, steps, buttons and footer. */
  say(chatId: string, speech: Speech): [TextPart, ...Part[]] {
    const language = this.languageOf(chatId);
    const view = mapView(typeof speech === "function" ? speech(language) : { markdown: speech[language] }, this.mask);
    const [first = "…", ...rest] = take(this.channel.split(view.markdown, chatId), MAX_PIECES + 1);
    const note = isDocument(chatId) ? IN_DIRECT_CHAT : IN_FILE;
    const others =
      rest.length < MAX_PIECES ? rest.map(plainCard) : [plainCard(note[language]), this.document(view.markdown)];
    return [{ ...plainCard(first), view: { ...view, markdown: first } }, ...others];
  }

  /** As much of an unfinished text as one card shows. */
  preview(chatId: string, view: View): View {
    const markdown = this.mask(head(view.markdown, PREVIEW_LENGTH), "unfinished");
    const [first = "…", more] = take(this.channel.split(markdown), 2);
    const footer = paragraphs(view.footer, more && MORE_TO_COME[this.languageOf(chatId)]) || undefined;
    return { ...mapView({ ...view, markdown: "", footer }, this.mask), markdown: first };
  }

  document(markdown: string): FilePart {
    return this.file({ kind: "file", name: "answer.md", bytes: Buffer.from(markdown) });
  }

  /** The outbox gets a copy, since the original may change or go before the message can be sent. */
  file({ kind, name, bytes }: Attachment): FilePart {
    const path = join(this.outgoingFolder, randomUUID());
    const masked = kind === "file" && isMaskable(bytes) ? this.mask(bytes.toString()) : bytes;
    mkdirSync(this.outgoingFolder, { recursive: true, mode: 0o700 });
    writeFileSync(path, masked, { flush: true, mode: 0o600 });
    return { kind, path, name: this.mask(name) };
  }
}

function plainCard(markdown: string): TextPart {
  return { kind: "text", view: { markdown }, form: "card" };
}

function take(pieces: Iterable<string>, count: number): string[] {
  const taken: string[] = [];
  for (const piece of pieces) if (taken.push(piece) === count) break;
  return taken;
}
