import type { Folders } from "../../config/folders.ts";
import type { LiveSettings } from "../../config/live-settings.ts";
import type { Models } from "../../config/models.ts";
import { ownProgram } from "../../config/package.ts";
import { lowestAccess, type Person, ranksAs } from "../../core/access.ts";
import type { Reader } from "../../core/channel.ts";
import { type Incoming, replyDestination } from "../../core/message.ts";
import type { Input, Placement } from "../../core/run.ts";
import type { Mask } from "../../core/secrets.ts";
import { oneLine } from "../../core/text.ts";
import type { Outfitter } from "../../extensions/outfitter.ts";
import type { Store } from "../../store/store.ts";
import type { Tool, ToolContext } from "../../tools/tool.ts";
import type { Errand, Errands } from "../errand.ts";
import type { People } from "../people.ts";
import type { Assignment, Places } from "../places.ts";
import { type Prepared, prepare } from "../prepare/prepare.ts";
import type { Requests } from "../requests/requests.ts";
import type { TurnAttempt } from "./turn.ts";

export interface WorkshopOptions {
  store: Store;
  settings: LiveSettings;
  people: People;
  places: Places;
  requests: Requests;
  errands: Errands;
  reader: Reader;
  tools: Tool[];
  folders: Folders;
  models: Models;
  extensions: Pick<Outfitter, "run">;
  mask: Mask;
}

/** Puts a turn before its agent: the prompt, the tools and the rights of whoever started it. */
export class Workshop {
  constructor(private readonly options: WorkshopOptions) {}

  async work(attempt: TurnAttempt, errand?: Errand): Promise<void> {
    const { store, places, errands, tools, extensions, mask } = this.options;
    const { turnId, conversation, starter, messages, emit, signal } = attempt;
    const last = messages.at(-1) as Incoming;
    const assigned = places.ready(places.of({ conversation, chatId: last.chatId }, starter, signal));
    const { name, agent, place } = assigned;
    if (errand) place.access = lowestAccess(place.access, errand.maxAccess);
    const since = this.#readSince(last, conversation, starter);
    const { input, isEmpty, typed } = await this.#prepare(messages, attempt, assigned, since);
    if (isEmpty) return emit({ type: "end", outcome: "completed" });
    const reports = errands.reportsFor(conversation, starter);
    input.text = reports.text + input.text;

    store.sessions.use(place.session, oneLine(mask(typed || last.text || "…"), 60));
    const usual = this.#toolContext(attempt, place, last);
    const context = errand?.narrow(usual) ?? usual;
    const take = async (): Promise<Input | undefined> => {
      const steered = attempt.steered();
      const more = steered.messages.length > 0 ? await this.#prepare(steered.messages, attempt, assigned) : undefined;
      return more && steered.claim() ? { ...more.input, typed: more.typed } : undefined;
    };
    const { asker, willAct } = context;
    const steering = { take, onWaiting: attempt.onSteered };
    const request = { ...place, turnId, starter, input, steering, asker, willAct };
    await extensions.run({ name, agent, request, tools, context, typed }, emit);
    if (!signal.aborted) reports.markSeen();
    if (since !== undefined && !signal.aborted) store.sessions.markRead(place.session, last.sentAt);
  }

  async #prepare(
    messages: Incoming[],
    attempt: TurnAttempt,
    { agent, place }: Assignment,
    discussionSince?: number,
  ): Promise<Prepared> {
    const { store, settings, people, reader, models } = this.options;
    const { chatId } = messages[0] as Incoming;
    const isKnown = (id: string): boolean => store.inbox.has(id) || store.outbox.byMessage(id) !== undefined;
    const prepared = await prepare(messages, {
      reader,
      folder: place.attachments,
      viewer: agent.seesPictures ? "agent" : models.vision,
      speech: models.speech,
      botId: people.identity.botId,
      quoteLength: settings.in(chatId).quoteLength,
      ownText: (id) => ownText(store, id),
      nameOf: (id) => people.nameOf(id),
      discussion: discussionSince === undefined ? undefined : { since: discussionSince, isKnown },
      keepsakes: attempt.keepsakes,
      signal: attempt.signal,
    });
    if (prepared.discussionRefused)
      store.cursors.noteProblem(attempt.conversation, "the bot may not read this group's history");
    for (const notice of prepared.notices) attempt.emit({ type: "notice", notice });
    return prepared;
  }

  /** From when on a group's discussion is still to be read, if it is to be read at all. */
  #readSince(
    { chatType, mentions, opensThread }: Incoming,
    conversation: string,
    { role }: Person,
  ): number | undefined {
    const { store, people } = this.options;
    const isMentioned = chatType === "group" && mentions.some(({ id }) => id === people.identity.botId);
    return isMentioned && !opensThread && !store.cursors.get(conversation)?.problem
      ? store.sessions.currentFor(conversation, role).readUntil
      : undefined;
  }

  #toolContext(
    attempt: TurnAttempt,
    { session, workspace, launcher, attachments, access }: Placement,
    message: Incoming,
  ): Omit<ToolContext, "mask"> {
    const { store, settings, requests, folders, models } = this.options;
    const { turnId, conversation, starter, sender, signal } = attempt;
    const { allow } = settings.configured;
    // What the settings list is the owner's own; a member gets the workspace and the chat that they are in.
    const listed = ranksAs(starter.role, "admin")
      ? { folders: folders.allowed, targets: allow.targets }
      : { folders: [], targets: [] };
    const typed = store.inbox
      .recent(conversation)
      .filter(({ senderId, isSecondHand }) => senderId === starter.id && !isSecondHand);
    return {
      starter,
      session,
      replyTo: replyDestination(message),
      chat: { id: message.chatId, type: message.chatType },
      workspace,
      files: {
        access,
        // The same path on this machine is another folder, which nobody has checked.
        folders: [...(launcher ? [] : [workspace]), ...listed.folders],
        attachments,
        approved: [],
        secretStores: folders.secretStores,
        ownProgram: ownProgram(),
      },
      urls: { access, hosts: allow.hosts, typed: typed.map(({ text }) => text) },
      targets: [message.chatId, starter.id, ...listed.targets],
      modelOrigins: [models.chat, models.vision, models.image].flatMap((model) =>
        model ? [new URL(model.baseUrl).origin] : [],
      ),
      imageModel: models.image,
      sender,
      asker: requests.askerFor({ ...attempt, to: replyDestination(message), chatType: message.chatType, session }),
      signal,
      willAct: (): void => store.inbox.markActed(turnId),
    };
  }
}

function ownText({ outbox }: Store, messageId: string): string | undefined {
  const parcel = outbox.byMessage(messageId)?.parcel;
  return parcel?.kind === "text" ? parcel.view.markdown : undefined;
}
