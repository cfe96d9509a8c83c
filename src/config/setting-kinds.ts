import * as z from "zod";
import { ACCESS_LEVELS } from "../core/access.ts";

export interface SettingInfo {
  about: string;
  env?: string;
  secret?: true;
  /** Admins may change it in a chat: for that group alone, or only for the whole resident. */
  inChat?: "per-chat" | "global";
  /** Whether this value lets more people in, or lets them do more. The agent must ask before it sets one. */
  widens?(value: unknown): boolean;
}

/** Reading the environment, error messages, masking and docs/settings.md all derive from this. */
export const settingInfo = z.registry<SettingInfo>();

export function setting<Schema extends z.ZodType>(
  schema: Schema,
  about: string,
  more: Omit<SettingInfo, "about"> = {},
): Schema {
  settingInfo.add(schema, { about, ...more });
  return schema;
}

export function group<Shape extends z.ZodRawShape>(shape: Shape): z.ZodPrefault<z.ZodObject<Shape, z.core.$strict>> {
  const schema = z.strictObject(shape);
  return schema.prefault({} as z.input<typeof schema>);
}

export const text = z.string().trim().min(1, "must not be empty");
export const key = text.regex(/^[!-~]+$/, "must be the key alone, with no spaces or non-ASCII characters");
export const amount = z
  .union([z.number(), z.string().trim().min(1).transform(Number)], "must be a number")
  .pipe(z.number("must be a number").min(0, "must not be negative"));
export const positive = amount.pipe(z.number().positive("must be more than 0"));
export const count = amount.pipe(z.int("must be a whole number").min(1, "must be at least 1"));
export const flag = z.union([z.boolean(), z.stringbool()], "must be true or false");
export const endpoint = z
  .url({ protocol: /^https?$/, error: "must be a URL that starts with http:// or https://" })
  // People paste the whole route from a provider's example.
  .transform((url) => url.replace(/(\/chat\/completions|\/images\/generations)?\/*$/, ""));
export const list = z.union(
  [z.array(text), z.string().transform((items) => items.split(/[,，、]/).flatMap((item) => item.trim() || []))],
  "must be a list",
);
export const domain = z.union(
  [z.enum(["feishu", "lark"]), z.url({ protocol: /^https?$/ })],
  "must be feishu, lark or a URL",
);
export const level = z.enum(ACCESS_LEVELS);
export const params = z.record(z.string(), z.json());
export const host = text
  .toLowerCase()
  .regex(/^(\*\.)?[a-z\d.-]+$/, "must be a host name such as example.com or *.example.com");
