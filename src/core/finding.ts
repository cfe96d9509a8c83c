import type { Words } from "./words.ts";

/** The result of one of the doctor's checks. `off` is a feature that is not turned on and that nothing relies on. */
export interface Finding<Text = Words> {
  check: string;
  state: "ok" | "off" | "warn" | "fail";
  text: Text;
  fix?: Text;
  link?: string;
}

export const MARKS: Record<Finding["state"], string> = { ok: "✓", off: "○", warn: "!", fail: "✗" };
