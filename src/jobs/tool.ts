import * as z from "zod";
import { paragraphs } from "../core/markdown.ts";
import { defineTool, type Tool } from "../tools/tool.ts";
import { ACTIONS } from "./book.ts";
import type { ScheduleSetup } from "./perform.ts";
import { NEEDS_RESIDENT } from "./words.ts";

const DESCRIPTION = `Reminders and recurring jobs, which report to this conversation (from a terminal: to the direct chat in Feishu).
add and update show the user the plan for approval, so do not ask first. update keeps what you leave out. cancel ends a run; rm ends the job.
A run is a fresh session that knows only its prompt, so put every id and detail there.`;

const text = (about: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(about);

const schema = z.object({
  action: z.enum(["add", "list", "show", "update", ...ACTIONS]),
  name: text("Short and unique"),
  prompt: text("The task, or the reminder's text"),
  reminder: z.boolean().optional().describe("Send the prompt as it stands, with no model"),
  at: text("Once: 19:26, 2030-01-31 09:00 or +20m"),
  cron: text("Five fields"),
  every: text("Such as 90m"),
  tz: text("Such as Asia/Bangkok, if the user names a place or zone"),
  catch_up: text("How late a missed run may start; 2h, or 0 for never"),
  timeout: text("10m"),
  lark: z
    .array(z.string())
    .max(20)
    .optional()
    .describe(
      'Every lark command that a run needs, reads too, with its target flags and no content: "docs +update --doc ID --command append"',
    ),
  targets: z.array(z.string()).optional().describe("Other people (ou_…) and chats (oc_…) that a run may send to"),
});

export type ScheduleArgs = z.output<typeof schema>;

export function scheduleTool(setup: ScheduleSetup): Tool {
  return defineTool({
    name: "schedule",
    description: DESCRIPTION,
    // Offered at every access level. A run gets no more than its creator has.
    risk: "send",
    schema,
    isOffered: ({ allowance }): boolean => !allowance,
    async run(args, context): Promise<string> {
      const { perform } = await import("./perform.ts");
      return paragraphs(await perform(args, context, setup), !setup.hearsFeishu && NEEDS_RESIDENT.en);
    },
  });
}
