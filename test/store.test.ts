import { existsSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findProfile } from "../src/config/profile.ts";
import { messageEvent } from "../src/lark/cli/event-line.ts";
import { makeScratchFolder } from "../src/processes/scratch.ts";
import { cleanUp } from "../src/resident/cleanup.ts";
import { Database } from "../src/store/database.ts";
import { MIGRATIONS } from "../src/store/migrations.ts";
import { openStore } from "../src/store/store.ts";
import { EVENT_LINES, put, scratch } from "./support/files.ts";

const DAY = 86_400_000;
const message = (more = {}) => ({ ...messageEvent.parse(JSON.parse(EVENT_LINES[0])), ...more });

describe("the database", () => {
  test("a migration keeps the rows, and one that fails changes nothing", () => {
    const path = join(scratch(), "db");
    openStore(path).inbox.add(message(), "waiting");
    const added = "ALTER TABLE inbox ADD COLUMN extra TEXT";
    expect(() => new Database(path, { migrations: [...MIGRATIONS, added, "not sql"] })).toThrow("syntax error");
    expect(new Database(path, { migrations: [...MIGRATIONS, added] }).column("SELECT message_id FROM inbox")).toEqual([
      message().id,
    ]);
    expect(() => openStore(path)).toThrow("written by a newer Roost");
  });

  test("a file that is no database is named and left alone", () => {
    const path = put(join(scratch(), "db"), "something else ".repeat(100));
    expect(() => openStore(path)).toThrow(/Cannot use .*db .*damaged, and has been left as it is/);
    expect(readFileSync(path, "utf8")).toBe("something else ".repeat(100));
  });

  test("a full disk is named, and what was stored before stays whole", () => {
    const path = join(scratch(), "db");
    const faults = [];
    const { db, inbox } = openStore(path, { onFault: (fault) => faults.push(fault) });
    inbox.add(message(), "waiting");
    db.column("PRAGMA max_page_count = 1");
    const large = message({ id: "om_large", text: "x".repeat(100_000) });
    expect(() => db.transaction(() => inbox.add(large, "waiting"))).toThrow(/disk is full.*Free some space/);
    expect(faults).toHaveLength(1);
    db.close();
    const reopened = openStore(path);
    expect(reopened.db.column("PRAGMA integrity_check")).toEqual(["ok"]);
    expect(reopened.inbox.inState("waiting").map((row) => row.message.id)).toEqual([message().id]);
  });

  test("a message that was overtaken runs first", () => {
    const { inbox } = openStore(join(scratch(), "db"));
    const { conversation } = inbox.add(message({ id: "om_2", sentAt: 2 }), "waiting");
    inbox.add(message({ id: "om_1", sentAt: 1 }), "waiting");
    expect(inbox.queue(conversation, "waiting")[0].message.id).toBe("om_1");
  });
});

describe("cleanup", () => {
  function setUp() {
    const profile = findProfile({ ROOST_HOME: scratch() });
    const store = openStore(put(profile.database, ""));
    const file = (folder, name, days, size = 1) => {
      const path = put(join(folder, name), Buffer.alloc(size));
      utimesSync(path, new Date(), new Date(Date.now() - days * DAY));
      return path;
    };
    return {
      profile,
      store,
      file,
      clean: (limits) => cleanUp(profile, store, { retentionDays: 7, maxMegabytes: 100, ...limits }),
    };
  }

  test("the size cap takes the oldest first", async () => {
    const { profile, file, clean } = setUp();
    const files = [1, 3, 2].map((days) => file(profile.attachments, `oc_${days}/a`, days, 400_000));
    await clean({ maxMegabytes: 1 });
    expect(files.map(existsSync)).toEqual([true, false, true]);
    expect(existsSync(join(profile.attachments, "oc_3"))).toBe(false);
  });

  test("what a waiting turn or an unsent message needs is kept, and links are not followed", async () => {
    const { profile, store, file, clean } = setUp();
    const row = store.inbox.add(message(), "waiting");
    const needed = file(profile.attachments, `${row.conversation}/a`, 99);
    const [unsent, orphan] = ["unsent", "orphan"].map((name) => file(profile.outgoing, name, 99));
    store.outbox.add({ to: { id: "oc_1" }, parcel: { kind: "file", path: unsent, name: "a" } });
    const foreign = file(scratch(), "photos/a", 99);
    symlinkSync(join(foreign, ".."), join(profile.attachments, "link"));

    await clean({ retentionDays: 0, maxMegabytes: 0 });
    expect([needed, unsent, foreign, orphan].map(existsSync)).toEqual([true, true, true, false]);
    store.inbox.finish([row]);
    await clean();
    expect(existsSync(needed)).toBe(false);
  });

  test("a child's folder that a killed resident left goes, once no command can be using it", async () => {
    vi.stubEnv("TMPDIR", scratch());
    onTestFinished(() => void vi.unstubAllEnvs());
    const folders = [await makeScratchFolder(), await makeScratchFolder()];
    for (const [index, days] of [1, 3].entries())
      utimesSync(folders[index], new Date(), new Date(Date.now() - days * DAY));
    await setUp().clean();
    expect(folders.map(existsSync)).toEqual([true, false]);
  });

  test("old logs and long-finished rows are pruned", async () => {
    const { profile, store, file, clean } = setUp();
    const logs = [
      file(profile.logs, "roost-old.log", 15),
      file(profile.logs, "roost-new.log", 13),
      file(profile.logs, "roost.log", 99),
    ];
    const [old, recent] = ["om_old", "om_recent", "om_waiting"].map((id) =>
      store.inbox.add(message({ id, sentAt: 0 }), "waiting"),
    );
    store.inbox.finish([old, recent]);
    store.db.run("UPDATE inbox SET finished_at = ? WHERE id = ?", Date.now() - 31 * DAY, old.id);
    await clean({ retentionDays: 0 });
    expect(logs.map(existsSync)).toEqual([false, true, true]);
    expect(store.db.column("SELECT message_id FROM inbox ORDER BY id")).toEqual(["om_recent", "om_waiting"]);
  });
});
