import * as z from "zod";
import { newId } from "../ids.ts";
import { type ApiReply, PlatformError, parseJson, type Route, success } from "./route.ts";

export interface CalendarEvent {
  summary: string;
  /** Milliseconds. */
  start: number;
  end: number;
}

const MAX_AGENDA_SECONDS = 40 * 86_400;

const newDocument = z.object({ content: z.string().min(1), format: z.enum(["xml", "markdown"]) });
const edit = z.object({ command: z.enum(["block_insert_after", "overwrite"]), content: z.string() });
const fields = z.record(z.string(), z.unknown());

/** Just enough of documents, the calendar and Base for lark-cli's everyday commands. Content is kept as it came. */
export class Office {
  readonly documents = new Map<string, string>();
  readonly events: CalendarEvent[] = [];
  /** By `<base token>/<table id>`. */
  readonly tables = new Map<string, { columns: string[]; records: object[] }>();

  readonly routes: Route[] = [
    route("create-document", "POST", /^\/open-apis\/docs_ai\/v1\/documents$/, ({ body }) => {
      const id = newId("doxcn").slice(0, 27);
      this.documents.set(id, parseJson(newDocument, body).content);
      return success({ document: { document_id: id, revision_id: 1 } });
    }),
    route("read-document", "POST", /^\/open-apis\/docs_ai\/v1\/documents\/(\w+)\/fetch$/, ({ params: [id = ""] }) =>
      success({ document: { document_id: id, content: this.#document(id) } }),
    ),
    route("edit-document", "PUT", /^\/open-apis\/docs_ai\/v1\/documents\/(\w+)$/, ({ params: [id = ""], body }) => {
      const before = this.#document(id);
      const { command, content } = parseJson(edit, body);
      this.documents.set(id, command === "overwrite" ? content : `${before}\n${content}`);
      return success({ document: { document_id: id }, result: "success" });
    }),
    route("delete-document", "DELETE", /^\/open-apis\/drive\/v1\/files\/(\w+)$/, ({ params: [id = ""] }) => {
      this.#document(id);
      this.documents.delete(id);
      return success({});
    }),
    route("agenda", "GET", /^\/open-apis\/calendar\/v4\/calendars\/[^/]+\/events\/instance_view$/, ({ query }) =>
      this.#agenda(Number(query.get("start_time") ?? Number.NaN), Number(query.get("end_time") ?? Number.NaN)),
    ),
    route("add-record", "POST", /^\/open-apis\/base\/v3\/bases\/(\w+)\/tables\/(\w+)\/records$/, ({ params, body }) =>
      this.#addRecord(params.join("/"), parseJson(fields, body)),
    ),
  ];

  #document(id: string): string {
    const content = this.documents.get(id);
    if (content === undefined) throw new PlatformError(1770002, "not found", 404);
    return content;
  }

  #agenda(from: number, to: number): ApiReply {
    if (!(from <= to)) throw new PlatformError(190002, "invalid parameters in request");
    if (to - from > MAX_AGENDA_SECONDS) throw new PlatformError(193103, "the time range is over 40 days");
    const time = (ms: number): object => ({ timestamp: String(Math.floor(ms / 1000)), timezone: "Asia/Shanghai" });
    const items = this.events
      .map(({ summary, start, end }, index) => ({ summary, start, end, id: `event_${index}` }))
      .filter(({ start, end }) => start <= to * 1000 && end >= from * 1000)
      .map(({ id, summary, start, end }) => ({ event_id: id, summary, start_time: time(start), end_time: time(end) }));
    return success({ items });
  }

  #addRecord(key: string, record: object): ApiReply {
    const table = this.tables.get(key);
    if (!table) throw new PlatformError(1254041, "TableIdNotFound");
    if (Object.keys(record).some((name) => !table.columns.includes(name)))
      throw new PlatformError(1254045, "FieldNameNotFound");
    table.records.push(record);
    return success({ record_id: newId("rec").slice(0, 14), fields: record });
  }
}

function route(name: string, method: string, path: RegExp, handle: Route["handle"]): Route {
  return { name, method, path, kind: "counted", handle };
}
