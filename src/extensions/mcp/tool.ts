import * as z from "zod";
import { parseJson } from "../../core/text.ts";
import { defineTool, type Tool } from "../../tools/tool.ts";
import type { Gateway } from "./gateway.ts";
import type { Server } from "./settings.ts";

const schema = z.object({
  tool: z.string().optional().describe("Leave out to list the server's tools and their arguments"),
  server: z.string(),
  // Some models write a nested object as JSON text.
  arguments: z
    .preprocess((value) => (typeof value === "string" ? parseJson(value) : value), z.record(z.string(), z.unknown()))
    .optional(),
});

/** One tool stands for all servers. So none has to start before it is wanted, and none can take a built-in name. */
export function mcpTool(servers: Server[], gateway: () => Promise<Gateway>): Tool {
  const listing = servers.map(
    ({ name, settings: { description } }) => `- ${name}${description ? `: ${description}` : ""}`,
  );
  return defineTool({
    name: "mcp",
    description: `Use the tools of these MCP servers. List a server's tools before your first call.\n${listing.join("\n")}`,
    // Offered at every access level, and run in order. The guard weighs each call.
    risk: "send",
    schema,
    async run({ server: name, ...call }, context): Promise<string> {
      const server = servers.find((known) => known.name === name);
      if (!server) throw new Error(`There is no such server. Use one of: ${servers.map((s) => s.name).join(", ")}.`);
      return (await gateway()).perform(server, call, context);
    },
  });
}
