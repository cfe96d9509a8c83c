import which from "which";
import { builtinAgent } from "../agents/builtin/agent.ts";
import { Roster } from "../agents/roster.ts";
import { realPath } from "../config/folders.ts";
import { packagePath } from "../config/package.ts";
import type { Courier } from "../conversation/delivery/courier.ts";
import type { Log } from "../core/log.ts";
import { replyDestination } from "../core/message.ts";
import { MINUTE } from "../core/time.ts";
import { verbatim } from "../core/words.ts";
import type { Store } from "../store/store.ts";
import type { Setup } from "./setup.ts";

export function buildRoster(
  { settings, models, folders, cli, env }: Setup,
  store: Store,
  courier: Courier,
  log: Log,
): Roster {
  const { claude, codex, pi, acp, maxProcesses, idleMinutes } = settings.agents;
  const builtin = models.chat && builtinAgent({ ...settings.model, endpoint: models.chat, history: store.history });
  // With no model of Roost's own, an OPENAI_API_KEY in the environment is there for a coding agent.
  const ownSecrets = [...Object.values(models).map((model) => model?.apiKey), settings.app.secret];

  return new Roster(builtin, {
    commands: { claude, codex, pi },
    acp,
    maxProcesses,
    idleMs: idleMinutes * MINUTE,
    env,
    ownSecrets: ownSecrets.filter((secret) => secret !== undefined),
    secretStores: folders.secretStores,
    allowedFolders: folders.allowed,
    forbiddenPrograms: [which.sync(cli.executable, { nothrow: true }) ?? cli.executable, packagePath("bin", "roost.js")].map(realPath),
    handles: {
      get: (session, agent): string | undefined => store.notes.get(`handles ${session}`, agent),
      set: (session, agent, handle): void => store.notes.set(`handles ${session}`, agent, handle),
    },
    onLateOutput(session, text): void {
      const [latest] = store.inbox.recent(store.sessions.conversationOf(session) ?? "");
      if (latest) courier.say(replyDestination(latest), verbatim(text));
    },
    log,
  });
}
