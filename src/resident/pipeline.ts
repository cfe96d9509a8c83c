import { builtinAgent } from "../agents/builtin/agent.ts";
import { realPath } from "../config/folders.ts";
import { Door } from "../conversation/admit.ts";
import { Composer } from "../conversation/composer.ts";
import { Courier } from "../conversation/courier.ts";
import { Dispatcher } from "../conversation/dispatcher.ts";
import { turnRunner } from "../conversation/turn.ts";
import type { Identity } from "../core/admission.ts";
import type { Channel } from "../core/channel.ts";
import type { Log } from "../core/log.ts";
import { PHRASES } from "../core/phrases.ts";
import type { Store } from "../store/store.ts";
import type { Setup } from "./setup.ts";

export interface Surroundings {
  store: Store;
  channel: Channel;
  identity: Identity;
  log: Log;
  signal: AbortSignal;
  onError(error: unknown): void;
}

/** The way of a message: in at the door, through a turn, and out with the courier. */
export interface Pipeline {
  door: Door;
  dispatcher: Dispatcher;
  courier: Courier;
}

export function buildPipeline(
  { profile, settings, models, folders, mask, installation }: Setup,
  around: Surroundings,
): Pipeline {
  const { store, channel, identity, log } = around;
  const say = PHRASES[settings.language ?? (installation.brand === "lark" ? "en" : "zh")];
  const agent = builtinAgent({ ...settings.model, endpoint: models.chat, history: store.history });
  const composer = new Composer(channel, profile.outgoing, say, mask);
  const courier = new Courier({ ...around, composer, say });
  const attachments = realPath(profile.attachments);
  const turn = turnRunner({
    agent,
    channel,
    composer,
    courier,
    inbox: store.inbox,
    settings,
    folders,
    attachments,
    models,
    say,
    mask,
    log,
  });
  const dispatcher = new Dispatcher({ ...around, turn, composer, courier, say, concurrency: settings.concurrency });
  const door = new Door(store, identity, (conversation) => dispatcher.wake(conversation), log);
  return { door, dispatcher, courier };
}
