const FRONT_MATTER = /^\s*-{3,}[^\S\n]*\n(.*?)^[^\S\n]*(?:-{3,}|\.{3})[^\S\n]*$/msy;

export function splitFrontMatter(text: string): { header: string; body: string } {
  FRONT_MATTER.lastIndex = 0;
  const [whole = "", header = ""] = FRONT_MATTER.exec(text) ?? [];
  return { header, body: text.slice(whole.length).trim() };
}
