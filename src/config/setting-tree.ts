import type * as z from "zod";
import { type SettingInfo, settingInfo } from "./setting-kinds.ts";
import { settingsSchema } from "./settings.ts";

export interface DeclaredSetting extends SettingInfo {
  path: string[];
  /** The path, with dots. */
  key: string;
  schema: z.ZodType;
}

const DECLARED = declaredIn(settingsSchema, []);

export function declaredSettings(): readonly DeclaredSetting[] {
  return DECLARED;
}

function declaredIn(object: z.ZodObject, parent: string[]): DeclaredSetting[] {
  return Object.entries(object.shape).flatMap(([name, schema]) => {
    const path = [...parent, name];
    const info = settingInfo.get(schema);
    return info ? [{ ...info, path, key: path.join("."), schema }] : declaredIn(schema.unwrap(), path);
  });
}

export function valueAt(settings: unknown, path: string[]): unknown {
  return path.reduce((value, name) => (value as Record<string, unknown> | undefined)?.[name], settings);
}

export function withValue<Tree extends object>(tree: Tree, [name = "", ...rest]: string[], value: unknown): Tree {
  if (rest.length === 0) return { ...tree, [name]: value };
  const branch = valueAt(tree, [name]) ?? {};
  return isTree(branch) ? { ...tree, [name]: withValue(branch, rest, value) } : tree;
}

export function isTree(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** What is wrong with a value, to follow its setting's name. It never quotes the value, which may be a secret. */
export function complaint(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_value") return `must be one of: ${issue.values.join(", ")}`;
  return issue.message.startsWith("must") ? issue.message : `is wrong: ${issue.message}`;
}
