/** Shortens text to about `maxLength`, keeping both ends and saying how much is gone. */
export function clip(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const tail = Math.floor(maxLength / 4);
  const gap = `\n[… ${text.length - maxLength} characters left out …]\n`;
  return head(text, maxLength - tail) + gap + text.slice(text.length - tail).replace(/^[\udc00-\udfff]/, "");
}

/** The start of the text. Half a surrogate pair is not valid Unicode, and some APIs refuse it. */
export function head(text: string, maxLength: number): string {
  return text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, "");
}

export function oneLine(text: string, maxLength: number = 300): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > maxLength ? `${head(line, maxLength)}…` : line;
}

/** The value, or nothing if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
