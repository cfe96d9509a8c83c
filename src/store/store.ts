import { Database } from "./database.ts";
import { StoredHistory } from "./history.ts";
import { Inbox } from "./inbox.ts";
import { Outbox } from "./outbox.ts";
import { Refusals } from "./refusals.ts";

/** A profile's database, by table. */
export interface Store {
  db: Database;
  inbox: Inbox;
  outbox: Outbox;
  refusals: Refusals;
  history: StoredHistory;
}

export function openStore(path: string): Store {
  const db = new Database(path);
  return {
    db,
    inbox: new Inbox(db),
    outbox: new Outbox(db),
    refusals: new Refusals(db),
    history: new StoredHistory(db),
  };
}
