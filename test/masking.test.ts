import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { EMPTY_RUN, foldRun } from "../src/core/run.ts";
import { masking } from "../src/core/secrets.ts";
import { openLog } from "../src/resident/log.ts";
import { LOG_NAME } from "../src/resident/log-format.ts";
import { MaskedText } from "../src/resident/terminal/masked-text.ts";
import { scratch } from "./support/files.ts";
import { API_KEY } from "./support/world.ts";

test("a secret that is split between deltas is masked", () => {
  const text = new MaskedText(masking([API_KEY]));
  const events = [...`key ${API_KEY}, sk-te`].map((delta) => ({ type: "text", delta }));
  const passed = [...events, { type: "end", outcome: "completed" }].flatMap((event) => text.pass(event));
  expect(passed.reduce(foldRun, EMPTY_RUN).text).toBe("key [secret], sk-te");
  expect(passed.map(({ delta }) => delta).join("")).not.toContain(API_KEY.slice(5, 12));
});

test("a long text is masked as if it had come whole, wherever its secrets and retractions fall", () => {
  const mask = masking([API_KEY]);
  const piece = fc.oneof(
    fc.constantFrom(API_KEY, API_KEY.slice(0, 7), API_KEY.slice(7)).map((delta) => ({ type: "text", delta })),
    fc.integer({ min: 1960, max: 2010 }).map((length) => ({ type: "text", delta: "x".repeat(length) })),
    fc.constantFrom(3, 2500).map((length) => ({ type: "retract", length })),
  );
  fc.assert(
    fc.property(fc.array(piece, { minLength: 20, maxLength: 40 }), (pieces) => {
      const events = [{ type: "text", delta: "y".repeat(100_000) }, ...pieces, { type: "end", outcome: "completed" }];
      const text = new MaskedText(mask);
      const passed = events.flatMap((event) => text.pass(event));
      expect(passed.reduce(foldRun, EMPTY_RUN).text).toBe(mask(events.reduce(foldRun, EMPTY_RUN).text));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each(['hunter"2-hunter', "hunter\\2-hunter", "hunter-2\nhunter"])("%j is masked in the log's JSON", (secret) => {
  const folder = scratch();
  openLog(folder, masking([secret])).log.warn({ error: `refused ${secret}` }, "failed");
  expect(JSON.parse(readFileSync(join(folder, LOG_NAME), "utf8")).error).toBe("refused [secret]");
});
