import { cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { REAL_CLI } from "./rig.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { api: { type: "string", default: "https" }, events: { type: "string" }, only: { type: "string" } },
});
const [part = "headline"] = positionals;

console.log(`${part}: Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
console.log(
  `Calls through ${values.api}, events through ${values.events ?? "lark-cli"}; lark-cli is ${REAL_CLI ? "real" : "the stand-in"}`,
);
const config = { events: values.events };
await (await import(`./${part}.ts`))[part]({ api: values.api, config }, values.only);
