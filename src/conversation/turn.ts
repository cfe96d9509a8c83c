import { join } from "node:path";
import type { Folders } from "../config/folders.ts";
import type { Models } from "../config/models.ts";
import type { Settings } from "../config/settings.ts";
import type { Channel, Part } from "../core/channel.ts";
import type { Log } from "../core/log.ts";
import { type Phrases, replyText } from "../core/phrases.ts";
import { type Agent, foldRun, type RunView } from "../core/run.ts";
import type { Mask } from "../core/secrets.ts";
import type { Accepted, Inbox } from "../store/inbox.ts";
import type { Sender, ToolContext } from "../tools/tool.ts";
import { openToolbox } from "../tools/toolbox.ts";
import type { Composer } from "./composer.ts";
import type { Courier } from "./courier.ts";
import { prepare } from "./prepare.ts";
import { TurnSender } from "./turn-sender.ts";

export interface TurnOptions {
  agent: Agent;
  channel: Channel;
  composer: Composer;
  courier: Courier;
  inbox: Inbox;
  settings: Settings;
  folders: Folders;
  /** The real path of the folder that holds each conversation's attachments. */
  attachments: string;
  models: Models;
  say: Phrases;
  mask: Mask;
  log: Log;
}

/** Resolves to the turn's visible outcome, or to nothing if it was stopped before it had one. */
export type Turn = (row: Accepted, signal: AbortSignal) => Promise<Part[] | undefined>;

export function turnRunner(options: TurnOptions): Turn {
  const { agent, channel, composer, courier, folders, models, say, mask, log } = options;

  return async (row, signal) => {
    const { id: turnId, conversation, message } = row;
    if (message.unreadableKind) return composer.text(say.unreadable(message.unreadableKind));

    const sender = new TurnSender(message, composer, courier);
    const context = toolContext(row, sender, signal, options);
    const viewer = agent.seesPictures ? "agent" : models.vision;
    const { prompt, pictures, notices } = await prepare(message, {
      channel,
      folder: context.files.attachments,
      viewer,
      signal,
    });

    let view: RunView = { text: "", notices };
    const tools = openToolbox(context, mask);
    await agent.run(
      { conversation, turnId, prompt, pictures, tools, signal, workspace: folders.workspace },
      (event) => {
        view = foldRun(view, event);
        if (event.type === "tool" && event.status !== "running")
          log.info({ message: message.id, tool: event.name }, `tool ${event.status}`);
      },
    );
    if (view.end?.outcome === "failed") log.warn({ message: message.id, error: view.end.reason }, "turn failed");
    if (view.end?.outcome === "stopped") return undefined;

    const parts = [...sender.unsentPictures(), ...composer.text(replyText(view, say))];
    return parts.length > 0 || sender.hasSentHere ? parts : composer.text(say.done);
  };
}

function toolContext(row: Accepted, sender: Sender, signal: AbortSignal, options: TurnOptions): ToolContext {
  const { settings, folders, attachments, models, inbox } = options;
  const { access, allow } = settings;
  return {
    workspace: folders.workspace,
    files: {
      access,
      folders: [folders.workspace, ...folders.allowed],
      attachments: join(attachments, row.conversation),
      secretStores: folders.secretStores,
    },
    urls: { access, hosts: allow.hosts, typed: inbox.recentTexts(row.conversation) },
    targets: [row.message.chatId, row.message.senderId, ...allow.targets],
    modelOrigins: [models.chat, models.vision, models.image].flatMap((model) =>
      model ? [new URL(model.baseUrl).origin] : [],
    ),
    imageModel: models.image,
    sender,
    signal,
    willAct: (): void => inbox.markActed(row.id),
  };
}
