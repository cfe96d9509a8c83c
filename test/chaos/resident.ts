import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";

/** The reaper asks first, and kills a second later. */
const ORPHAN_GRACE_MS = 5000;

/** Starts and kills the built process. It signals nothing but that process and what it has seen descend from it. */
export class Resident {
  /** Exits that the harness did not cause. */
  crashes = 0;
  #orphanChecks = [];
  #buses = [];
  #child;

  constructor(entry, env, logFile) {
    Object.assign(this, { entry, env, logFile });
  }

  start() {
    if (this.#child) return;
    const options = { env: this.env, extendEnv: false, reject: false, buffer: false, stdout: "ignore" };
    const child = execa(process.execPath, [this.entry, "run"], options);
    child.stderr.on("data", (chunk) => appendFileSync(this.logFile, chunk));
    child.once("exit", () => {
      if (this.#child !== child) return;
      this.crashes++;
      this.#child = undefined;
    });
    this.#child = child;
  }

  async kill() {
    const child = this.#child;
    if (!child) return false;
    // Frozen first, so that it starts no child between the count and its death.
    child.kill("SIGSTOP");
    const children = await this.#children();
    this.#child = undefined;
    child.kill("SIGKILL");
    await child;
    this.#orphanChecks.push(sleep(ORPHAN_GRACE_MS).then(() => killSurvivors(children)));
    return true;
  }

  async killChild(random) {
    const children = await this.#children();
    return children.length > 0 && killNow(random.pick(children));
  }

  /** The real lark-cli's bus, which leaves the family when the consumer that started it dies. */
  async killBus() {
    await this.#children();
    return (await killSurvivors(this.#buses.splice(0))).length > 0;
  }

  /** Ends everything, and resolves to the processes that outlived their resident. */
  async end() {
    await this.kill();
    await this.killBus();
    return (await Promise.all(this.#orphanChecks)).flat();
  }

  /** All descendants but the bus: lark-cli shares that between programs, and ends it itself. */
  async #children() {
    const all = await processes();
    const below = (pid) => all.filter(({ parent }) => parent === pid).flatMap((each) => [each, ...below(each.pid)]);
    const found = this.#child ? below(this.#child.pid) : [];
    const isBus = ({ command }) => command.includes(" event _bus");
    this.#buses.push(...found.filter(isBus));
    return found.filter((each) => !isBus(each));
  }
}

async function processes() {
  const columns = ["pid", "ppid", "stat", "lstart", "command"].flatMap((name) => ["-o", `${name}=`]);
  const { stdout } = await execa("ps", ["axww", ...columns], { env: { LC_ALL: "C" } });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.{24}) (.*)/gm)].map(([, pid, parent, since, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    since,
    command,
  }));
}

/** The time of its start tells a process from a later one with the same id. */
async function killSurvivors(known) {
  const alive = (await processes()).filter(({ pid, since }) => known.some((k) => k.pid === pid && k.since === since));
  return alive.filter(killNow);
}

function killNow({ pid }) {
  try {
    return process.kill(pid, "SIGKILL");
  } catch (error) {
    if (error.code === "ESRCH") return false;
    throw error;
  }
}
