import { commandFor, findProfile } from "../config/profile.ts";

/** What to type to go on with a session, as the same bot. */
export function resumeCommand(env: NodeJS.ProcessEnv, session: string): string {
  const lark = env.ROOST_LARK_PROFILE ? ` --lark-profile ${env.ROOST_LARK_PROFILE}` : "";
  return commandFor(findProfile(env), `--session ${session}${lark}`);
}
