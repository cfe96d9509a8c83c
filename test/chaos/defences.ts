// The product has no switches. A defence is taken out of a throw-away build, by replacing text in its source.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { packagePath } from "../../src/config/package.ts";

const FORGET_OUTBOX = `this.options.store.db.run("UPDATE outbox SET state = 'failed' WHERE state = 'pending'");`;

/** Without it, a count in `shows` must rise. Each patch is a file under src/, a text, and its replacement. */
export const DEFENCES = {
  dedupe: {
    shows: ["answered twice"],
    patches: [
      ["conversation/intake/door.ts", "!inbox.has(message.id) && ", ""],
      // The table's unique index is the second line of the same defence.
      ["store/migrations.ts", "NOT NULL UNIQUE,\n    conversation", "NOT NULL,\n    conversation"],
    ],
  },
  "catch-up": {
    shows: ["lost"],
    patches: [["conversation/intake/catch-up.ts", "await this.#readFrom(cursor);", ""]],
  },
  "wait-for-catch-up": {
    shows: ["out of order"],
    patches: [["conversation/dispatcher.ts", "await catchUp.cleared(known);", ""]],
  },
  "drop-warning": {
    // It depends on whether a later gap happens to bring the message back.
    shows: ["lost", "out of order"],
    patches: [["lark/events/consumer.ts", 'line.startsWith("WARN:")', "false"]],
  },
  "idempotency-keys": {
    shows: ["answered twice"],
    patches: [["lark/channel.ts", 'op: "send", to, key,', 'op: "send", to, key: String(Math.random()),']],
  },
  "acted-mark": {
    shows: ["side effects repeated"],
    patches: [["store/inbox.ts", "SET acted = 1", "SET acted = 0"]],
  },
  "resume-inbox": {
    shows: ["lost"],
    patches: [["conversation/dispatcher.ts", "inbox.putBack(rows);", "inbox.finish(rows);"]],
  },
  "resume-outbox": {
    shows: ["lost"],
    patches: [["conversation/delivery/courier.ts", "outbox.doubtFirstEntries();", FORGET_OUTBOX]],
  },
  "retry-sends": {
    shows: ["lost"],
    patches: [
      ["conversation/delivery/courier.ts", "this.#wait(step, entry, error)", 'store.outbox.finish(id, "failed")'],
    ],
  },
  "old-cards": {
    shows: ["cards left spinning"],
    patches: [["store/outbox.ts", "open_for = 'turn' AND", "FALSE AND"]],
  },
  reaper: {
    shows: ["children left running"],
    patches: [["processes/spawn.ts", '["-c", REAPER]', '["-c", "cat"]']],
  },
};

/** Calls `use` with the entry point of a build that lacks the defence. */
export async function without(name, use) {
  const patched = new Map();
  for (const [file, text, replacement] of DEFENCES[name].patches) {
    const path = packagePath("src", file);
    const pieces = (patched.get(path) ?? readFileSync(path, "utf8")).split(text);
    if (pieces.length !== 2) throw new Error(`${name}: src/${file} must hold this text exactly once: ${text}`);
    patched.set(path, pieces.join(replacement));
  }
  const onLoad = ({ path }) => (patched.has(path) ? { contents: patched.get(path), loader: "ts" } : undefined);

  // Inside the package, where a build finds its native libraries and its own files.
  const outdir = mkdtempSync(packagePath("dist", "without-"));
  try {
    await build({
      entryPoints: [packagePath("src/main.ts")],
      outdir,
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      external: ["sharp", "@photostructure/sqlite", "@anthropic-ai/sandbox-runtime", "react-devtools-core"],
      banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
      plugins: [{ name: "without", setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, onLoad) }],
    });
    return await use(join(outdir, "main.js"));
  } finally {
    rmSync(outdir, { recursive: true });
  }
}
