/** Entry N takes a database from version N to N + 1. A released entry never changes. */
export const MIGRATIONS: string[] = [
  `
  CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    sender_id TEXT NOT NULL,
    message TEXT NOT NULL,
    command TEXT,
    due_at INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('held', 'urgent', 'waiting', 'running', 'done')),
    turn_id INTEGER,
    starts INTEGER NOT NULL DEFAULT 0,
    acted INTEGER NOT NULL DEFAULT 0,
    finished_at INTEGER
  ) STRICT;
  CREATE INDEX inbox_by_state ON inbox (state, conversation, due_at);
  CREATE INDEX inbox_by_conversation ON inbox (conversation);
  CREATE INDEX inbox_unfinished ON inbox (sender_id) WHERE state <> 'done';
  CREATE INDEX inbox_by_turn ON inbox (turn_id);

  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    key TEXT NOT NULL,
    keyed_at INTEGER NOT NULL,
    destination TEXT NOT NULL,
    parcel TEXT NOT NULL,
    report_to TEXT,
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'sent', 'failed')),
    failures INTEGER NOT NULL DEFAULT 0,
    in_doubt INTEGER NOT NULL DEFAULT 0,
    open_for TEXT CHECK (open_for IN ('turn', 'request')),
    message_id TEXT,
    finished_at INTEGER
  ) STRICT;
  CREATE INDEX outbox_by_state ON outbox (state, conversation);
  CREATE INDEX outbox_by_message ON outbox (message_id);
  CREATE INDEX outbox_open ON outbox (conversation) WHERE open_for IS NOT NULL;

  CREATE TABLE passed (
    message_id TEXT NOT NULL UNIQUE,
    sender_id TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    refusal TEXT,
    at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX passed_refusals ON passed (at) WHERE refusal IS NOT NULL;

  CREATE TABLE cursors (
    conversation TEXT PRIMARY KEY,
    chat_id TEXT NOT NULL,
    thread_id TEXT,
    chat_type TEXT NOT NULL,
    position INTEGER NOT NULL,
    checked_gap INTEGER NOT NULL DEFAULT 0,
    checked_at INTEGER NOT NULL,
    active_at INTEGER NOT NULL,
    problem TEXT
  ) STRICT;

  CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    position INTEGER NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    used_at INTEGER NOT NULL,
    read_until INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX sessions_by_conversation ON sessions (conversation, position);

  CREATE TABLE turns (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE,
    session TEXT NOT NULL,
    entries TEXT NOT NULL,
    summarised_at INTEGER
  ) STRICT;
  CREATE INDEX turns_by_session ON turns (session, summarised_at);

  CREATE TABLE summaries (
    session TEXT PRIMARY KEY,
    summary TEXT NOT NULL
  ) STRICT;

  CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    creator_id TEXT,
    plan TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'active',
    next_at INTEGER,
    consumed_until INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX jobs_by_next ON jobs (next_at);

  CREATE TABLE job_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job_id INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    state TEXT NOT NULL,
    last_part INTEGER,
    finished_at INTEGER,
    details TEXT NOT NULL
  ) STRICT;
  CREATE INDEX job_runs_by_job ON job_runs (job_id);
  CREATE INDEX job_runs_by_state ON job_runs (state, job_id);
  CREATE INDEX job_runs_by_conversation ON job_runs (conversation, finished_at);
  CREATE INDEX job_runs_by_part ON job_runs (last_part) WHERE last_part IS NOT NULL;

  CREATE TABLE invitations (
    id TEXT PRIMARY KEY,
    role TEXT NOT NULL CHECK (role IN ('admin', 'member')),
    name TEXT NOT NULL
  ) STRICT;

  CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL,
    place TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('fact', 'said', 'answered')),
    text TEXT NOT NULL,
    at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX memories_by_scope ON memories (person, place);
  CREATE INDEX memories_facts ON memories (person) WHERE kind = 'fact';
  CREATE INDEX memories_by_age ON memories (at) WHERE kind <> 'fact';
  CREATE VIRTUAL TABLE fact_words USING fts5 (words, scopes, content = '', contentless_delete = 1, tokenize = porter);
  CREATE VIRTUAL TABLE message_words USING fts5 (words, scopes, content = '', contentless_delete = 1, tokenize = porter);
  CREATE TRIGGER memories_forgotten AFTER DELETE ON memories BEGIN
    DELETE FROM fact_words WHERE rowid = old.id;
    DELETE FROM message_words WHERE rowid = old.id;
  END;

  CREATE TABLE notes (
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (scope, name)
  ) STRICT;
  `,
];
