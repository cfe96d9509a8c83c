import { packagePath } from "../../src/config/package.ts";
import { headline } from "./headline.ts";

/** ROOST_BENCH_SHIM names the npm package's `lark-cli`, and ROOST_TEST_LARK_CLI the binary behind it. */
export function baseline(options) {
  if (!process.env.ROOST_BENCH_SHIM) throw new Error("Set ROOST_BENCH_SHIM to the lark-cli that npm installed.");
  return headline({ ...options, program: [packagePath("test/bench/plain-bridge.js")] });
}
