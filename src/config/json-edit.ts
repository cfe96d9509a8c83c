import { type MemberNode, type ObjectNode, parse, type Token } from "@humanwhocodes/momoa";
import { withValue } from "./setting-tree.ts";

interface Document {
  root: ObjectNode;
  /** Without the comments. */
  tokens: Token[];
}

type Located = Pick<Token, "loc">;

/** Sets one value in the text of a JSON5 object. All else stays as it was written, comments included. */
export function withValueInText(text: string, path: string[], value: unknown): string {
  const document = read(text);
  const setIn = (object: ObjectNode, names: string[]): string => {
    // Of repeated keys the last counts, and one with dots counts over a nested one.
    const member = leadingTo(object, names)
      .sort((a, b) => namesOf(a).length - namesOf(b).length)
      .at(-1);
    if (!member) return append(text, document, object, names, value);
    const rest = names.slice(namesOf(member).length);
    if (rest.length > 0 && member.value.type === "Object") return setIn(member.value, rest);
    return splice(text, start(member.value), end(member.value), JSON.stringify(nested(rest, value)));
  };
  return setIn(document.root, path);
}

export function withoutValueInText(text: string, path: string[]): string {
  const { root, tokens } = read(text);
  const [member] = membersAt(root, path);
  if (!member) return text;
  const next = tokens.find((token) => start(token) >= end(member));
  const previous = tokens.findLast((token) => end(token) <= start(member));
  const comma = [next, previous].find((token) => token?.type === "Comma");
  const cuts = [member, ...(comma ? [comma] : [])].sort((a, b) => start(b) - start(a));
  return withoutValueInText(cuts.reduce(cut, text), path);
}

function read(text: string): Document {
  const { body, tokens = [] } = parse(text, { mode: "json5", tokens: true });
  return { root: body as ObjectNode, tokens: tokens.filter(({ type }) => !type.endsWith("Comment")) };
}

/** There may be several, since a key can be repeated, or written with dots. */
function membersAt(object: ObjectNode, path: string[]): MemberNode[] {
  return leadingTo(object, path).flatMap((member) => {
    const rest = path.slice(namesOf(member).length);
    if (rest.length === 0) return [member];
    return member.value.type === "Object" ? membersAt(member.value, rest) : [];
  });
}

function leadingTo(object: ObjectNode, path: string[]): MemberNode[] {
  return object.members.filter((member) => namesOf(member).every((name, index) => name === path[index]));
}

function namesOf({ name }: MemberNode): string[] {
  return (name.type === "String" ? name.value : name.name).split(".");
}

function nested(path: string[], value: unknown): unknown {
  return path.length > 0 ? withValue({}, path, value) : value;
}

function append(text: string, { tokens }: Document, object: ObjectNode, path: string[], value: unknown): string {
  const [name = "", ...rest] = path;
  const last = object.members.at(-1);
  const hasComma = tokens.findLast((token) => end(token) < end(object))?.type === "Comma";
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const outer = indentAt(text, start(object));
  const isOneLine = last && object.loc.start.line === object.loc.end.line;
  const indent = last && last.loc.start.line > object.loc.start.line ? indentAt(text, start(last)) : `${outer}  `;

  const json = JSON.stringify(nested(rest, value), null, isOneLine ? 0 : 2);
  const member = `${JSON.stringify(name)}: ${json.replaceAll("\n", newline + indent)}${hasComma ? "," : ""}`;
  const added = isOneLine ? ` ${member} ` : newline + indent + member + newline + outer;
  const closing = end(object) - 1;
  const longer = splice(text, text.slice(0, closing).trimEnd().length, closing, added);
  return last && !hasComma ? splice(longer, end(last), end(last), ",") : longer;
}

/** Takes the line along if nothing else is on it. */
function cut(text: string, node: Located): string {
  const [before, after] = [text.slice(0, start(node)), text.slice(end(node))];
  const isAlone = /\n[ \t]*$/.test(before) && /^[ \t]*\r?\n/.test(after);
  return isAlone ? before.replace(/[ \t]*$/, "") + after.replace(/^[ \t]*\r?\n/, "") : before + after.replace(/^ /, "");
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
}

function splice(text: string, from: number, to: number, replacement: string): string {
  return text.slice(0, from) + replacement + text.slice(to);
}

function start({ loc }: Located): number {
  return loc.start.offset;
}

function end({ loc }: Located): number {
  return loc.end.offset;
}
