/** Entry N takes a database from version N to N + 1. A released entry never changes. */
export const MIGRATIONS: string[] = [
  `
  CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    message TEXT NOT NULL,
    sent_at INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('held', 'waiting', 'running', 'done')),
    acted INTEGER NOT NULL DEFAULT 0,
    finished_at INTEGER
  ) STRICT;
  CREATE INDEX inbox_by_state ON inbox (state, conversation, sent_at);
  CREATE INDEX inbox_by_conversation ON inbox (conversation);

  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    key TEXT NOT NULL,
    destination TEXT NOT NULL,
    part TEXT NOT NULL,
    report_to TEXT,
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'sent', 'failed')),
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    finished_at INTEGER
  ) STRICT;
  CREATE INDEX outbox_by_state ON outbox (state, conversation);

  CREATE TABLE refusals (
    message_id TEXT NOT NULL UNIQUE,
    sender_id TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    reason TEXT NOT NULL,
    at INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE turns (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    entries TEXT NOT NULL,
    summarised_at INTEGER
  ) STRICT;
  CREATE INDEX turns_by_conversation ON turns (conversation, summarised_at);

  CREATE TABLE summaries (
    conversation TEXT PRIMARY KEY,
    summary TEXT NOT NULL
  ) STRICT;
  `,
];
