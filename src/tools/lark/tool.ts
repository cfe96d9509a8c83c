import * as z from "zod";
import { defineTool, type Tool } from "../tool.ts";
import type { Performer } from "./perform.ts";
import type { LarkSetup } from "./setup.ts";

const DESCRIPTION = `Run one lark-cli command, for work in Feishu: messages, docs, sheets, slides, Base, calendar, tasks, mail, drive, wiki, meetings.
Look before you guess: ["--help"] lists the domains, ["docs","--help"] a domain's commands and ["docs","+create","--help"] a command's flags. ["skills","list"] and ["skills","read","lark-doc"] give the guides.
Calls act as the bot. Add "--as","user" for the owner's own calendar, mail, tasks and documents.
There is no shell or stdin: give long content as "@path". Paths are relative to the workspace.
The user is asked where needed and is sent any login link, so do not ask first, add --yes or run auth commands.`;

/** `open` is called on first use, and again for as long as it fails. */
export function larkTool(open: () => Promise<LarkSetup>): Tool {
  let performer: Performer | undefined;
  return defineTool({
    name: "lark",
    description: DESCRIPTION,
    // Offered at every access level, and run in order. The guard weighs each call.
    risk: "send",
    saysWhenItActs: true,
    schema: z.object({
      args: z
        .array(z.string().refine((arg) => !arg.includes("\0"), "must not hold a NUL character"))
        .max(500)
        .describe('The argv, command first, such as ["calendar","+agenda","--as","user"]'),
    }),
    async run({ args }, context): Promise<string> {
      if (!performer) {
        const [setup, { Performer }] = await Promise.all([open(), import("./perform.ts")]);
        performer ??= new Performer(setup);
      }
      return performer.perform(args, context);
    },
  });
}
