import { oneLine } from "../core/text.ts";

/** A stranger's text as one line that cannot steer a terminal, or hide part of itself. */
export function plainLine(text: string, maxLength?: number): string {
  return oneLine(text.replace(/\p{Cf}/gu, "").replace(/\p{Cc}/gu, " "), maxLength);
}

/** Labelled lines for a person to confirm. */
export function details(rows: [label: string, value: string][]): string {
  return rows.map(([label, value]) => label.padEnd(10) + plainLine(value, Number.POSITIVE_INFINITY)).join("\n");
}

/** A name that is safe for a folder and easy to type. */
export function slug(name: string): string {
  return (
    name
      .normalize("NFC")
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+/gu) ?? []
  )
    .join("-")
    .slice(0, 64);
}
