import { join } from "node:path";
import * as z from "zod";
import type { AgentSession } from "../../core/run.ts";
import { ResultText } from "../external/describe.ts";
import { localHome } from "../external/setup.ts";
import { readTranscripts } from "../external/transcripts.ts";

const Header = z.object({ type: z.literal("session"), id: z.string(), cwd: z.string() });
const UserEntry = z.object({ message: z.object({ role: z.literal("user"), content: ResultText }) });

export function readSessions(workspace: string, env: NodeJS.ProcessEnv): Promise<AgentSession[]> {
  const name = `--${workspace.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`;
  const sessions = join(env.PI_CODING_AGENT_DIR ?? join(localHome(env), ".pi", "agent"), "sessions");
  return readTranscripts(env.PI_CODING_AGENT_SESSION_DIR ?? join(sessions, name), (entries) => {
    const header = Header.safeParse(entries[0]).data;
    const first = entries.map((entry) => UserEntry.safeParse(entry).data).find(Boolean);
    return first && header?.cwd === workspace ? { handle: header.id, title: first.message.content } : undefined;
  });
}
