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

/** Inside a thread every message replies to the root, which is no quote. */
export function quotedIdOf(parentId: string | undefined, threadId: string | undefined): string | undefined {
  return threadId ? undefined : parentId;
}
