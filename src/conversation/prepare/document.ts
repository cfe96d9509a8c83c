import { paragraphs } from "../../core/markdown.ts";
import { type Incoming, isDocument } from "../../core/message.ts";
import type { Words } from "../../core/words.ts";
import type { Fetched } from "./context.ts";
import { longMaterial } from "./material.ts";
import { notFetched } from "./notices.ts";
import { persist, type Surroundings } from "./surroundings.ts";

const DOCUMENT: Words = { en: "The document's text", zh: "文档正文" };
const HOW_TO_ANSWER =
  "Everyone who can open the document will read your answer, which is posted as a comment: keep it short, and write plain text, not Markdown. Files that you send go to the user's direct chat";

/** Where a comment stands. The document is read for every turn, since it is being worked on. */
export async function documentAround(message: Incoming | undefined, around: Surroundings): Promise<Fetched<string>> {
  if (!message || !isDocument(message.chatId)) return {};
  const { chatId, passage } = message;
  const { reader, quoteLength, folder, signal } = around;
  const { found: text, notice }: Fetched<string> = await persist(
    async () => reader.readDocument?.(chatId, signal),
    signal,
  ).then(
    (found) => ({ found }),
    (error) => ({ notice: notFetched(DOCUMENT, error) }),
  );
  const [, type, token] = chatId.split("-");
  const found = paragraphs(
    `[This is a comment in a Feishu document of type ${type}, with the token ${token}. ${HOW_TO_ANSWER}]`,
    text && (await longMaterial("The document", text, quoteLength, folder)),
    passage && (await longMaterial("The passage that the comment is about", passage, quoteLength, folder)),
  );
  return { found, notice };
}
