import { DAY } from "../core/time.ts";
import { Cursors } from "./cursors.ts";
import { Database, type DatabaseOptions } from "./database.ts";
import { StoredHistory } from "./history.ts";
import { Inbox } from "./inbox.ts";
import { Invitations } from "./invitations.ts";
import { JobRuns } from "./job-runs.ts";
import { Jobs } from "./jobs.ts";
import { Notes } from "./notes.ts";
import { Outbox } from "./outbox.ts";
import { Passed } from "./passed.ts";
import { Projects } from "./projects.ts";
import { Sessions } from "./sessions.ts";

/** How long finished rows are kept. Catch-up never looks back this far, so no message is taken twice. */
export const ROWS_KEPT_MS = 30 * DAY;

/** A profile's database, by table. */
export interface Store {
  db: Database;
  inbox: Inbox;
  outbox: Outbox;
  passed: Passed;
  cursors: Cursors;
  sessions: Sessions;
  history: StoredHistory;
  invitations: Invitations;
  notes: Notes;
  jobs: Jobs;
  jobRuns: JobRuns;
  projects: Projects;
}

export function openStore(path: string, options?: DatabaseOptions): Store {
  const db = new Database(path, options);
  const notes = new Notes(db);
  return {
    db,
    inbox: new Inbox(db),
    outbox: new Outbox(db),
    passed: new Passed(db),
    cursors: new Cursors(db),
    sessions: new Sessions(db),
    history: new StoredHistory(db),
    invitations: new Invitations(db),
    notes,
    jobs: new Jobs(db),
    jobRuns: new JobRuns(db),
    projects: new Projects(db, notes),
  };
}
