// Text that is not Roost's own must not be able to command the terminal.

/** Control characters, which start every escape sequence, and those that reorder a line. */
const COMMANDING = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Keeps the length, so that a count of characters still holds. */
export function harmless(text: string): string {
  return text.replace(/\r(?=\n)/g, " ").replace(COMMANDING, "\ufffd");
}

/** `JSON.stringify` leaves some of them as they are. */
export function harmlessJson(value: object): string {
  return JSON.stringify(value).replace(COMMANDING, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
