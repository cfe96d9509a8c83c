import type { Database } from "./database.ts";

/** A person (`ou_`), or a group (`oc_`) whose people all count as members there. */
export interface Invitation {
  id: string;
  role: "admin" | "member";
  name: string;
}

export class Invitations {
  constructor(private readonly db: Database) {}

  get(id: string): Invitation | undefined {
    return this.db.get("SELECT * FROM invitations WHERE id = ?", id);
  }

  all(): Invitation[] {
    return this.db.all("SELECT * FROM invitations ORDER BY role, rowid");
  }

  put({ id, role, name }: Invitation): void {
    this.db.run("INSERT OR REPLACE INTO invitations VALUES (?, ?, ?)", id, role, name);
  }

  remove(id: string): void {
    this.db.run("DELETE FROM invitations WHERE id = ?", id);
  }
}
