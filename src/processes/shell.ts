/** Joins words into a line of POSIX shell that means exactly those words. */
export function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}
