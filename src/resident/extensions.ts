import { builtinAgent } from "../agents/builtin/agent.ts";
import type { Commands } from "../conversation/commands/commands.ts";
import { findSkillCommand } from "../conversation/commands/find-skill.ts";
import { memoryCommand } from "../conversation/commands/memory.ts";
import { promptsCommand, type TemplatesFor, templateCommand } from "../conversation/commands/templates.ts";
import type { Dispatcher } from "../conversation/dispatcher.ts";
import type { People } from "../conversation/people.ts";
import type { Places } from "../conversation/places.ts";
import type { Requests } from "../conversation/requests/requests.ts";
import type { Log } from "../core/log.ts";
import { conversationOf, replyDestination } from "../core/message.ts";
import type { History, Transcript } from "../core/transcript.ts";
import type { Gateway } from "../extensions/mcp/gateway.ts";
import type { Outfitter } from "../extensions/outfitter.ts";
import { notingIn } from "../extensions/problems.ts";
import { firstOfEachName, shelvesFor } from "../extensions/shelves.ts";
import { templatesOn } from "../extensions/templates.ts";
import type { LarkSkills } from "../skills/lark.ts";
import { Memory } from "../store/memory.ts";
import type { Store } from "../store/store.ts";
import type { Link } from "./link.ts";
import type { Setup } from "./setup.ts";

const NO_HISTORY: History = {
  load: (): Transcript => ({ summary: "", turns: [] }),
  saveTurn(): void {},
  saveSummary(): void {},
};

export interface ExtensionsOptions {
  store: Store;
  link: Link;
  people: People;
  places: Places;
  requests: Requests;
  commands: Commands;
  hearsFeishu: boolean;
  log: Log;
}

/** Skills, personal context, memory, MCP servers and prompt templates. */
export interface Extensions extends Pick<Outfitter, "run"> {
  addCommands(dispatcher: Dispatcher): void;
  stop(): Promise<void>;
}

export function buildExtensions(setup: Setup, options: ExtensionsOptions): Extensions {
  const { profile, settings, models, folders, env, mask } = setup;
  const { store, link, people, places, requests, commands, log } = options;
  const memory = new Memory(store.db);
  let gateway: Promise<Gateway> | undefined;
  let outfitter: Promise<Outfitter> | undefined;

  function openGateway(): Promise<Gateway> {
    gateway ??= import("../extensions/mcp/gateway.ts").then(({ Gateway }) => new Gateway(env, store.notes));
    return gateway;
  }

  async function openLarkSkills(): Promise<LarkSkills> {
    // A resident on the socket can do without lark-cli, and has not looked for it yet.
    const { cli, installation } = options.hearsFeishu ? await setup.openCli().catch(() => setup) : setup;
    const { LarkSkills } = await import("../skills/lark.ts");
    const lark = new LarkSkills(cli, installation.version, profile);
    if (!installation.version) return lark;
    await lark.restore();
    const loading = lark
      .load()
      .then(() => lark.problem && log.warn({ problem: lark.problem }, "no fresh skills from lark-cli"));
    // A terminal's first turn may be its only one.
    if (!options.hearsFeishu) await loading;
    return lark;
  }

  function openOutfitter(): Promise<Outfitter> {
    outfitter ??= import("../extensions/outfitter.ts").then(async ({ Outfitter }) => {
      const lark = await openLarkSkills();
      const helper = models.chat && builtinAgent({ ...settings.model, endpoint: models.chat, history: NO_HISTORY });
      const { conversationDays } = settings.memory;
      return new Outfitter({ profile, lark, memory, gateway: openGateway, helper, conversationDays, mask });
    });
    return outfitter;
  }

  const templatesFor: TemplatesFor = (message) => {
    const where = { conversation: conversationOf(replyDestination(message)), chatId: message.chatId };
    const { path, launcher } = places.workspaceOf(places.chooserFor(where));
    const project = launcher ? undefined : { workspace: path, secretStores: folders.secretStores };
    const attempt = notingIn([]);
    const shelves = shelvesFor(profile, project, attempt).filter(
      ({ isPrivate }) => !isPrivate || people.roleOf(message) === "owner",
    );
    return firstOfEachName(shelves.flatMap((shelf) => attempt(() => templatesOn(shelf)) ?? []));
  };

  // Once Roost is listening, so that neither the start nor the first turn waits for it.
  link.source.on("connection", ({ state }) => {
    if (state === "listening" && !outfitter) void openOutfitter().then((ready) => ready.warm(folders));
  });

  return {
    run: async (turn, emit): Promise<void> => (await openOutfitter()).run(turn, emit),
    addCommands(dispatcher): void {
      commands.add(
        memoryCommand(memory),
        findSkillCommand(settings.skills.index, requests, setup),
        promptsCommand(templatesFor),
      );
      commands.otherwise((name, message) => {
        const template = templatesFor(message).find((known) => known.name === name);
        return template && templateCommand(template, dispatcher, store.inbox);
      });
    },
    stop: async (): Promise<void> => (await gateway)?.close(),
  };
}
