// What the libraries of an idle resident cost by themselves: bundled, each used once, and added one after another.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { packagePath } from "../../src/config/package.ts";
import { bareNode, memoryOf, quantile, repeat, table, timed } from "./measure.ts";

const USES = {
  "commander, zod": `import { program } from "commander"; import * as z from "zod"; program.parse(); z.object({}).parse({});`,
  SQLite: `import { DatabaseSync } from "@photostructure/sqlite"; new DatabaseSync(":memory:").exec("CREATE TABLE t (a)");`,
  "execa, ndjson": `import { execa } from "execa"; import ndjson from "ndjson"; execa("true"); ndjson.parse();`,
  pino: `import pino from "pino"; pino({}, { write() {} }).info("");`,
  "node-cron, with `Intl`": `import cron from "node-cron"; cron.schedule("17 * * * *", () => {});`,
  "marked, `node:https`": `import { lexer } from "marked"; import https from "node:https"; lexer("a"); new https.Agent();`,
};

export async function floor() {
  const outfile = packagePath("dist", "floor.js");
  const bare = await bareNode();
  const row = table("", "Start, ms", "Above bare Node, MB");
  row("Bare Node", bare.startMs, 0);
  let contents = `setImmediate(() => console.log("up")); setInterval(() => {}, 1000);`;
  for (const [name, use] of Object.entries(USES)) {
    contents += use;
    const stdin = { contents, resolveDir: packagePath() };
    const banner = { js: `const require = process.getBuiltinModule("module").createRequire(import.meta.url);` };
    const how = { bundle: true, minify: true, format: "esm", platform: "node", external: ["@photostructure/sqlite"] };
    await build({ ...how, stdin, outfile, banner });
    const runs = await repeat(5, async () => {
      const child = spawn(process.execPath, ["--optimize-for-size", outfile], { env: { PATH: process.env.PATH } });
      const ms = await timed(() => once(child.stdout, "data"));
      await sleep(1000);
      const megabytes = memoryOf(child.pid).own - bare.megabytes;
      child.kill();
      return { ms, megabytes };
    });
    const median = (field) =>
      quantile(
        runs.map((run) => run[field]),
        0.5,
      );
    row(`+ ${name}`, median("ms"), median("megabytes"));
  }
  rmSync(outfile);
}
