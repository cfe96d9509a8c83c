import type { Mention, Posted } from "./message.ts";

/** Only a real mention of the bot is removed, so `@Bot /new` and `@Bot/new` are both the command. */
export function withoutLeadingMention(text: string, mentions: Mention[], botId: string | undefined): string {
  const start = text.trimStart();
  // The longest name wins: `@Roost Admin` may be someone else.
  const [first] = mentions
    .filter(({ name }) => name && start.startsWith(`@${name}`))
    .sort((a, b) => b.name.length - a.name.length || Number(b.id === botId) - Number(a.id === botId));
  return first && first.id === botId ? start.slice(first.name.length + 1).trimStart() : text;
}

/** For commands, which people also write as `/model @Bot`. */
export function withoutOuterMentions(
  { text, mentions }: Pick<Posted, "text" | "mentions">,
  botId: string | undefined,
): string {
  const rest = withoutLeadingMention(text, mentions, botId).trim();
  const name = mentions.find(({ id }) => id === botId)?.name;
  return name && rest.endsWith(`@${name}`) ? rest.slice(0, -name.length - 1).trim() : rest;
}
