import { join } from "node:path";
import * as z from "zod";
import type { AgentSession } from "../../core/run.ts";
import { ResultText } from "../external/describe.ts";
import { localHome } from "../external/setup.ts";
import { readTranscripts } from "../external/transcripts.ts";

const UserEntry = z.object({
  type: z.literal("user"),
  isMeta: z.literal(false).optional(),
  cwd: z.string(),
  sessionId: z.string(),
  message: z.object({ content: ResultText }),
});

export function readSessions(workspace: string, env: NodeJS.ProcessEnv): Promise<AgentSession[]> {
  const projects = join(env.CLAUDE_CONFIG_DIR ?? join(localHome(env), ".claude"), "projects");
  return readTranscripts(join(projects, workspace.replace(/[^a-zA-Z0-9]/g, "-")), (entries) => {
    const first = entries.map((entry) => UserEntry.safeParse(entry).data).find(Boolean);
    // Different workspaces can share a folder, since its name keeps only letters and digits.
    return first?.cwd === workspace ? { handle: first.sessionId, title: first.message.content } : undefined;
  });
}
