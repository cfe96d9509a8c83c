import type { Socket } from "node:net";
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { readJsonLines } from "../../processes/json-lines.ts";
import type { Core } from "../core.ts";
import { Attendant } from "./attendant.ts";
import type { Reply } from "./client.ts";

const [text, flag] = [z.string().optional(), z.boolean().optional()];
const opening = z.object({ folder: z.string(), session: text, latest: flag, unattended: flag });
const saying = z.object({
  text: z.string(),
  pictures: z.array(z.string()).optional(),
  material: text,
  answers: text,
  isOption: flag,
});
const sending = z.object({
  to: z
    .string()
    .regex(/^o[uc]_\w+$/)
    .optional(),
  text,
  files: z.array(z.object({ kind: z.enum(["image", "file"]), path: z.string() })),
});
const call = z.object({
  id: z.number(),
  method: z.enum(["open", "say", "sessions", "tasks", "send", "leave"]),
  argument: z.unknown().optional(),
});

/** Carries the terminal's API over a connection to the control socket, as lines of JSON. */
export function serveTerminal(core: Core, socket: Socket): void {
  const write = (reply: Reply): void => void (socket.writable && socket.write(`${JSON.stringify(reply)}\n`));
  const attendant = new Attendant(core, (news) => write({ news }));

  let opened: Promise<unknown> = Promise.resolve();

  async function perform({ method, argument }: z.output<typeof call>): Promise<unknown> {
    if (method === "open") {
      const done = attendant.open(opening.parse(argument));
      opened = done.catch(() => undefined);
      return done;
    }
    if (method === "say") return attendant.say(saying.parse(argument));
    if (method === "send") return attendant.send(sending.parse(argument));
    return method === "sessions" ? attendant.sessions(z.string().parse(argument)) : attendant[method]();
  }

  const onCall = (line: unknown): void => {
    const { data } = call.safeParse(line);
    if (!data) return void socket.destroy();
    perform(data).then(
      (result) => write({ id: data.id, result }),
      (error) => write({ id: data.id, problem: core.setup.mask(messageOf(error)) }),
    );
  };
  readJsonLines(socket, onCall, () => socket.destroy());
  socket.on("end", () => socket.end());
  socket.on("close", () => void opened.then(() => (core.signal.aborted ? undefined : attendant.leave())));
  write({ hello: { larkProfile: core.setup.settings.lark.profile } });
}
