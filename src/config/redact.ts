import { isSecretVariable } from "../core/secrets.ts";
import { declaredSettings, isTree } from "./setting-tree.ts";

/**
 * Replaces the declared secrets, and whatever is named like one among free-form fields. Without a `mark`, they are
 * left out. `path` says where in the settings the value stands.
 */
export function redact(value: unknown, mark?: string, path: string[] = []): unknown {
  const name = (path.at(-1) ?? "").replaceAll("-", "_");
  const isDeclared = declaredSettings().some(({ secret, key }) => secret && key === path.join("."));
  if (value !== undefined && (isDeclared || isSecretVariable(name) || /^authorization$/i.test(name))) return mark;
  if (typeof value === "string") return value.replace(/(?<=^\w+:\/\/)[^/@]*@/, mark ? `${mark}@` : "");
  if (!isTree(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, redact(inner, mark, [...path, key])]));
}
