import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

export async function repeat(times, work) {
  const results = [];
  for (let index = 0; index < times; index++) results.push(await work(index));
  return results;
}

export function quantile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Resident memory in MB: of the process alone, and with all that descends from it. */
export function memoryOf(pid) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const own = (id) => (rows.find(([other]) => other === id)?.[2] ?? 0) / 1024;
  const tree = (id) => rows.filter(([, parent]) => parent === id).reduce((sum, [child]) => sum + tree(child), own(id));
  return { own: own(pid), tree: tree(pid) };
}

export async function bareNode() {
  const startMs = await repeat(11, () => timed(() => once(spawn(process.execPath, ["-e", ""], { env: {} }), "exit")));
  const idle = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { env: {} });
  await sleep(500);
  const { own } = memoryOf(idle.pid);
  idle.kill();
  return { startMs: quantile(startMs, 0.5), megabytes: own };
}

/** Prints a Markdown table a row at a time, as the rows are slow to come. */
export function table(...headings) {
  const row = (...cells) =>
    console.log(`| ${cells.map((cell) => (typeof cell === "number" ? Math.round(cell) : (cell ?? ""))).join(" | ")} |`);
  console.log();
  row(...headings);
  console.log(`|${"---|".repeat(headings.length)}`);
  return row;
}
