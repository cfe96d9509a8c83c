import * as z from "zod";

/** Ids and keys end up in argv, in URLs and in folder names. */
export const id = z.string().regex(/^\w[\w-]*$/);
/** The platform writes an absent id as an empty string, or not at all. */
export const optionalId = id.optional().catch(undefined);
export const optionalText = z.string().catch("");
export const milliseconds = z
  .string()
  .regex(/^\d{1,15}$/)
  .transform(Number);
/** A press is timed in microseconds, unlike any other event, although lark-cli calls them milliseconds. */
export const pressTime = z
  .string()
  .regex(/^\d{13}(\d{3})?$/)
  .transform((digits) => Number(digits.slice(0, 13)));
export const record = z.record(z.string(), z.unknown());

/** A list that leaves out what it cannot read, so that one odd item never costs the rest. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z
    .array(item.optional().catch(undefined))
    .catch([])
    .transform((items) => items.filter((found) => found !== undefined));
}

/** `key` is the placeholder, such as `@_user_1`, that stands for the mention in raw content. */
export const mentionList = listOf(z.object({ key: optionalText, id: optionalText, name: optionalText }));
export type KeyedMention = z.infer<typeof mentionList>[number];

/** For the log, which must not hold the values. */
export function faultyFields({ issues }: z.ZodError): string {
  return issues.map(({ path }) => path.join(".")).join(", ");
}

/** Inside a thread every message replies to the root, which is no quote. */
export function quotedIdOf(parentId: string | undefined, threadId: string | undefined): string | undefined {
  return threadId ? undefined : parentId;
}
