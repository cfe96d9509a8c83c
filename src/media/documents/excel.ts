import readExcelFile from "read-excel-file/node";
import type { Extracted } from "./formats.ts";
import { tableText } from "./table.ts";

/** Excel shows no more, which hides the binary noise in results such as 0.1 + 0.2. */
const SIGNIFICANT_DIGITS = 15;
const DAY_ZERO = Date.UTC(1899, 11, 30);
const CAVEAT =
  "cells hold their last saved values, unformatted: 12% is 0.12, and an error or a formula never calculated is empty";

export async function read(bytes: Buffer): Promise<Extracted> {
  const sheets = await readExcelFile(bytes, { parseNumber: numberText });
  // A sheet that holds only a chart has no data.
  const texts = sheets.map(
    ({ sheet, data = [] }) => `## Sheet: ${sheet}\n${tableText(data.map((row) => row.map(cellText)))}`,
  );
  return { text: texts.join("\n\n"), gaps: [], caveat: CAVEAT };
}

function numberText(stored: string): string {
  return /^-?\d+$/.test(stored) ? stored : String(Number(Number(stored).toPrecision(SIGNIFICANT_DIGITS)));
}

function cellText(value: unknown): string {
  if (!(value instanceof Date)) return String(value ?? "");
  // A cell's time has no zone.
  const instant = Math.round(value.getTime() / 1000) * 1000;
  const [day = "", time = ""] = new Date(instant).toISOString().split(/[T.]/);
  // A time of day, or a duration such as 36:00, is stored as a date just after day zero.
  if (day < "1901") return String(Math.floor((instant - DAY_ZERO) / 3_600_000)).padStart(2, "0") + time.slice(2);
  return time === "00:00:00" ? day : `${day} ${time}`;
}
