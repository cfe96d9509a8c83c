import * as z from "zod";
import { defineTool, type Tool } from "./tool.ts";

export const askTool: Tool = defineTool({
  name: "ask_user",
  description: "Ask the user a question and wait for the answer. Use it only when you cannot go on without one.",
  risk: "read",
  schema: z.object({
    question: z.string().trim().min(1).max(4000),
    options: z.array(z.string().trim().min(1).max(200)).max(10).default([]).describe("Shown as buttons"),
  }),
  async run({ question, options }, { asker }): Promise<string> {
    return (await asker.ask({ text: question, options })) ?? "The user did not answer.";
  },
});
