import { realPath } from "../config/folders.ts";
import type { LiveSettings } from "../config/live-settings.ts";
import { Workspaces } from "../config/workspaces.ts";
import { accessCommands } from "../conversation/commands/access.ts";
import { agentCommand } from "../conversation/commands/agent.ts";
import { Commands } from "../conversation/commands/commands.ts";
import { configCommands } from "../conversation/commands/config.ts";
import { diffCommand } from "../conversation/commands/diff.ts";
import { type ChatStatus, helpCommand, statusCommand } from "../conversation/commands/info.ts";
import { modelCommand } from "../conversation/commands/model.ts";
import { reconnectCommand } from "../conversation/commands/reconnect.ts";
import { remoteCommand } from "../conversation/commands/remote.ts";
import { requestCommands } from "../conversation/commands/requests.ts";
import { sessionCommands } from "../conversation/commands/sessions.ts";
import { tasksCommand } from "../conversation/commands/tasks.ts";
import { turnCommands } from "../conversation/commands/turns.ts";
import { workspaceCommands } from "../conversation/commands/workspaces.ts";
import { Composer } from "../conversation/delivery/composer.ts";
import { Courier } from "../conversation/delivery/courier.ts";
import { Dispatcher } from "../conversation/dispatcher.ts";
import { Feed } from "../conversation/feed.ts";
import { CatchUp } from "../conversation/intake/catch-up.ts";
import { Door } from "../conversation/intake/door.ts";
import { readHeldComments } from "../conversation/intake/unread.ts";
import { People } from "../conversation/people.ts";
import { Places } from "../conversation/places.ts";
import { Requests } from "../conversation/requests/requests.ts";
import { Turns } from "../conversation/turn/turns.ts";
import { Workshop } from "../conversation/turn/work.ts";
import type { Log } from "../core/log.ts";
import { isTerminal } from "../core/terminal.ts";
import { MINUTE } from "../core/time.ts";
import type { Scheduler } from "../jobs/scheduler.ts";
import type { Store } from "../store/store.ts";
import { buildRoster } from "./agents.ts";
import { buildExtensions } from "./extensions.ts";
import { buildJobs } from "./jobs.ts";
import type { Link } from "./link.ts";
import type { Setup } from "./setup.ts";
import { buildToolkit } from "./toolkit.ts";
import { upkeepCommands } from "./upkeep.ts";

export interface Surroundings {
  store: Store;
  settings: LiveSettings;
  link: Link;
  /** False in a terminal's own core. */
  hearsFeishu: boolean;
  status(): ChatStatus;
  log: Log;
  signal: AbortSignal;
  onError(error: unknown): void;
  restart?(): void;
}

/** The way of a message: in at the door, through a turn, and out with the courier. */
export interface Pipeline {
  door: Door;
  catchUp: CatchUp;
  dispatcher: Dispatcher;
  requests: Requests;
  courier: Courier;
  scheduler: Scheduler;
  composer: Composer;
  commands: Commands;
  places: Places;
  feed: Feed;
  /** Ends what turns have left running. */
  stopChildren(): Promise<unknown>;
}

export function buildPipeline(setup: Setup, around: Surroundings): Pipeline {
  const { profile, models, folders, mask } = setup;
  const { store, settings, link, status } = around;
  const { channel, meter, identity, source } = link;
  const { configured } = settings;

  const people = new People(identity.known, store.invitations);
  const composer = new Composer(channel, profile.outgoing, mask, (chatId) => settings.language(chatId));
  const feed = new Feed(store.notes);
  const courier = new Courier({ ...around, channel, composer, feed });
  const requests = new Requests({
    outbox: store.outbox,
    sessions: store.sessions,
    composer,
    courier,
    feed,
    people,
    timeoutMs: configured.approvalMinutes * MINUTE,
  });
  const commands = new Commands();
  const shared = { ...around, channel, reader: channel, people, composer, courier, requests, commands, feed };

  const roster = buildRoster(setup, store, courier, around.log);
  const workspaces = new Workspaces(folders, configured.workspaces);
  const places = new Places({ store, settings, roster, workspaces, attachments: realPath(profile.attachments) });
  const { tools, bash } = buildToolkit(setup, { settings, courier, meter, identity: identity.known });
  const extensions = buildExtensions(setup, { ...shared, places });
  const { scheduler, errands, ...jobs } = buildJobs(setup, { ...shared, places, roster });
  const workshop = new Workshop({
    ...shared,
    errands,
    places,
    tools: [...tools, jobs.tool],
    folders,
    models,
    extensions,
    mask,
  });
  const turns = new Turns({ ...shared, workshop, meter });

  const door = new Door(shared);
  const catchUp = new CatchUp({ ...shared, limits: configured.catchUp, door });
  const dispatcher = new Dispatcher({ ...shared, turns, errands, catchUp });
  door.on("accepted", (row, steer) => {
    const { senderId, chatId, chatType } = row.message;
    if (!isTerminal(chatId)) catchUp.watch(row.message);
    if (chatType === "direct" && senderId === identity.known.ownerId) store.projects.noteDirectChat(senderId, chatId);
    feed.tell(row.conversation, { type: "accepted", message: row.message });
    dispatcher.hear(row, steer);
  });
  door.on("recalled", (row) => dispatcher.turnIn(row.conversation)?.withdraw?.(row));
  readHeldComments({ ...shared, door, dispatcher });
  scheduler.on("queued", (lane) => dispatcher.wake(lane));

  commands.add(
    ...turnCommands(dispatcher, store, { bash, roster, places }),
    ...sessionCommands(store, places, roster),
    modelCommand(places),
    agentCommand(places, roster),
    ...workspaceCommands(places, workspaces, store),
    diffCommand(places, workspaces),
    statusCommand(status, dispatcher, store.inbox, places, roster),
    ...requestCommands(requests),
    jobs.command,
    ...accessCommands(people, channel),
    ...configCommands(settings),
    remoteCommand(shared),
    tasksCommand(setup),
    ...(around.hearsFeishu ? [reconnectCommand((why) => source.rebuild(why))] : []),
    ...upkeepCommands(setup, shared),
    helpCommand(commands.all),
  );
  extensions.addCommands(dispatcher);
  return {
    door,
    catchUp,
    dispatcher,
    requests,
    courier,
    scheduler,
    composer,
    commands,
    places,
    feed,
    stopChildren: (): Promise<unknown> => Promise.all([bash.stopBackground(), roster.stopAll(), extensions.stop()]),
  };
}
