import readExcelFile from "read-excel-file/node";
import type { Extracted } from "./formats.ts";
import { tableText } from "./table.ts";

/** Excel shows no more, which hides the binary noise in results such as 0.1 + 0.2. */
const SIGNIFICANT_DIGITS = 15;

export async function read(bytes: Buffer): Promise<Extracted> {
  const sheets = await readExcelFile(bytes, { parseNumber: numberText });
  const texts = sheets.map(
    ({ sheet, data }) => `## Sheet: ${sheet}\n${tableText(data.map((row) => row.map(cellText)))}`,
  );
  return { text: texts.join("\n\n"), gaps: [] };
}

function numberText(stored: string): string {
  return /^-?\d+$/.test(stored) ? stored : String(Number(Number(stored).toPrecision(SIGNIFICANT_DIGITS)));
}

function cellText(value: unknown): string {
  if (!(value instanceof Date)) return String(value ?? "");
  // A cell's time has no zone, and a time of day alone counts from Excel's day zero.
  const [day = "", time = ""] = new Date(Math.round(value.getTime() / 1000) * 1000).toISOString().split(/[T.]/);
  if (day < "1900") return time;
  return time === "00:00:00" ? day : `${day} ${time}`;
}
