import * as z from "zod";
import { oneLine } from "../../core/text.ts";

const SUBJECT_FIELDS = ["command", "file_path", "filePath", "pattern", "path", "url", "query", "description", "text"];

export const Arguments = z.record(z.string(), z.unknown()).catch({});
export type Arguments = z.infer<typeof Arguments>;

/** A tool's result as plain text, from a string or from content blocks. */
export const ResultText = z
  .union([
    z.string(),
    z.array(z.object({ text: z.string().default("") })).transform((blocks) => blocks.map(({ text }) => text).join("")),
  ])
  .catch("");

export function subjectOf(args: Arguments): string {
  return oneLine(SUBJECT_FIELDS.map((field) => args[field]).find((value) => typeof value === "string") ?? "");
}

export function callDetail(name: string, args: unknown): string {
  return `${name} ${JSON.stringify(args ?? {}, null, 2)}`;
}

export function diffOf(before: unknown, after: unknown): string {
  const lines = (sign: string, text: unknown): string[] =>
    typeof text === "string" && text !== "" ? text.split("\n").map((line) => sign + line) : [];
  return [...lines("-", before), ...lines("+", after)].join("\n");
}
