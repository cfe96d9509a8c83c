// Comments show no Markdown, so text goes in as it is, in one element that can mention nobody.
import { head } from "../../core/text.ts";

/** The platform takes 10,000 characters; the rest is room for a title and a mention. */
const MAX_LENGTH = 9500;

export function escapeComment(text: string): string {
  return text.replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function unescapeComment(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">");
}

/** Cuts at the end of a paragraph, line or word where it can. Each piece fits one reply once it is escaped. */
export function* splitComment(text: string): Generator<string> {
  let rest = text.trim();
  while (rest !== "") {
    const room = fittingStart(rest);
    const cut = ["\n\n", "\n", " "].map((gap) => room.lastIndexOf(gap)).find((at) => at > room.length / 2);
    const piece = room === rest ? rest : room.slice(0, cut);
    if (piece.trim() !== "") yield piece.trimEnd();
    rest = rest.slice(piece.length).replace(/^( |\n+)/, "");
  }
}

function fittingStart(text: string): string {
  let start = head(text, MAX_LENGTH);
  while (escapeComment(start).length > MAX_LENGTH) start = head(start, Math.floor(start.length * 0.9));
  return start;
}
