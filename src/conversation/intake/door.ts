import { EventEmitter } from "node:events";
import type { LiveSettings } from "../../config/live-settings.ts";
import { type Circumstances, decideAdmission, isOwn, oversize } from "../../core/admission.ts";
import type { Log } from "../../core/log.ts";
import { withoutOuterMentions } from "../../core/mentions.ts";
import { conversationOf, type Incoming, type Press, type Recall, replyDestination } from "../../core/message.ts";
import { MINUTE } from "../../core/time.ts";
import type { Words } from "../../core/words.ts";
import type { Accepted } from "../../store/inbox.ts";
import type { Store } from "../../store/store.ts";
import type { Commands } from "../commands/commands.ts";
import type { Courier } from "../delivery/courier.ts";
import type { People } from "../people.ts";
import { answer, type Requests } from "../requests/requests.ts";

/** Anyone's messages are held while the owner is unknown, so their number is bounded. */
const MAX_HELD = 1000;

const RULING = /^[/／](approve|deny)\b/i;

const QUEUE_FULL: Words = {
  en: "⚠️ Too many messages are waiting, so I have not taken this one, and will take no more until I have caught up. `/stop` drops those that wait here.",
  zh: "⚠️ 排队的消息太多了，这一条我没有接收；在处理完之前也不再接收新消息。发送 `/stop` 可以清空这里排队的消息。",
};

export interface DoorOptions {
  store: Store;
  settings: LiveSettings;
  people: People;
  commands: Commands;
  requests: Requests;
  courier: Courier;
  log: Log;
}

/** The one door through which work enters. `accepted` is emitted inside the transaction that stores the message. */
export class Door extends EventEmitter<{
  accepted: [row: Accepted, steer: boolean];
  unread: [Accepted];
  recalled: [Accepted];
}> {
  /** Who has been told within the last minute that the queue is full. Telling them every time would spend the quota. */
  readonly #toldOfQueue = new Set<string>();

  constructor(private readonly options: DoorOptions) {
    super();
  }

  admit(messages: Incoming[]): void {
    const { db, inbox, passed } = this.options.store;
    db.transaction(() => {
      for (const message of messages.toSorted((a, b) => a.sentAt - b.sentAt)) {
        if (!inbox.has(message.id) && !passed.has(message.id)) this.#decide(message);
      }
    });
    void db.flushed();
  }

  /** A press is the button's command, typed by whoever pressed it, where the card is. */
  admitPress({ id, senderId, chatId, cardMessageId, sentAt, command }: Press): void {
    const { outbox, cursors } = this.options.store;
    const to = outbox.byMessage(cardMessageId)?.to;
    const chatType = cursors.get(chatId)?.chatType ?? (to?.id === senderId ? "direct" : "group");
    const place = { chatId, chatType, threadId: to?.thread?.id, pressedOn: cardMessageId };
    this.admit([{ ...place, id, senderId, sentAt, text: command, fromBot: false, mentions: [], resources: [] }]);
  }

  /** A recall can overtake its message, so it is remembered even where there is nothing to take back. */
  recall(recall: Recall): void {
    const { db, inbox, passed } = this.options.store;
    db.transaction(() => {
      if (!passed.has(recall.id)) passed.add({ ...recall, senderId: "" });
      const row = inbox.removeMessage(recall.id);
      if (row) this.emit("recalled", row);
    });
  }

  /** Decides the messages that arrived before the identity was known. */
  reviewHeld(): void {
    const { db, inbox } = this.options.store;
    db.transaction(() => {
      const held = inbox.inState("held");
      for (const { id } of held) inbox.remove(id);
      this.admit(held.map(({ message }) => message));
    });
  }

  #decide(message: Incoming): void {
    const { store, people } = this.options;
    if (isOwn(message, people.identity)) return;
    const admission = decideAdmission(message, this.#circumstances(message));
    if (admission.verdict === "accept" && message.isUnread) this.emit("unread", store.inbox.add(message, "held"));
    else if (admission.verdict === "accept") this.#accept(message);
    else if (admission.verdict === "ignore") store.passed.add(message);
    else if (admission.verdict === "refuse") this.#refuse(message, admission.reason);
    else if (store.inbox.count("held") < MAX_HELD) store.inbox.add(message, "held");
    else this.#refuse(message, "the owner is unknown");
  }

  #circumstances(message: Incoming): Circumstances {
    const { store, settings, people, requests } = this.options;
    const { chatId, quotedId, threadId, fromBot } = message;
    const conversation = conversationOf(replyDestination(message));
    const earlier = fromBot ? store.inbox.recent(conversation) : [];
    return {
      ...people.identity,
      groups: settings.in(chatId).groups,
      role: people.roleOf(message),
      isReply: quotedId
        ? store.outbox.byMessage(quotedId) !== undefined
        : threadId !== undefined && store.outbox.hasSpokenIn(conversation),
      isAwaited:
        requests.questionFor(message) !== undefined ||
        (RULING.test(message.text) && requests.shownWith(message).length > 0),
      botStreak: [...earlier, undefined].findIndex((other) => !other?.fromBot),
    };
  }

  #accept(message: Incoming): void {
    const { store, commands, requests, courier, log } = this.options;
    const command = this.#commandIn(message);
    const isUrgent = command !== undefined && commands.timing(command) === "now";
    const addsWork = !isUrgent || commands.addsWork(command, message);
    const tooLarge = oversize(message);
    if (tooLarge) {
      this.#refuse(message, "too large");
      courier.say(replyDestination(message), tooLarge);
    } else if (addsWork && this.#isQueueFull(message)) this.#refuseForQueue(message);
    else {
      log.info({ message: message.id }, "accepted");
      // An answer with attachments is more than the tool can return, so it joins the turn as a message.
      const question = command === undefined ? requests.questionFor(message) : undefined;
      this.emit("accepted", store.inbox.add(message, isUrgent ? "urgent" : "waiting", command), question !== undefined);
      if (question) answer(question, "(in the next message)");
    }
  }

  /** Only what a person typed or pressed can be a command. */
  #commandIn(message: Incoming): string | undefined {
    const { people, commands, requests } = this.options;
    if (message.fromBot || message.isSecondHand) return undefined;
    const text = withoutOuterMentions(message, people.identity.botId);
    const question = text && message.resources.length === 0 ? requests.questionFor(message) : undefined;
    const command = commands.recognise(text, message);
    return question && !(command && commands.knows(command)) ? `/answer ${question.code} ${text}` : command;
  }

  #isQueueFull(message: Incoming): boolean {
    const { store, settings, people } = this.options;
    const { queue, perSender } = settings.configured.limits;
    const isLimited = people.roleOf(message) !== "owner";
    return (
      store.inbox.countUnfinished() >= queue ||
      (isLimited && store.inbox.countUnfinished(message.senderId) >= perSender)
    );
  }

  #refuseForQueue(message: Incoming): void {
    this.#refuse(message, "the queue is full");
    const key = `${message.senderId} ${conversationOf(replyDestination(message))}`;
    if (this.#toldOfQueue.has(key)) return;
    this.#toldOfQueue.add(key);
    setTimeout(() => this.#toldOfQueue.delete(key), MINUTE).unref();
    this.options.courier.say(replyDestination(message), QUEUE_FULL);
  }

  #refuse(message: Incoming, reason: string): void {
    this.options.store.passed.add(message, reason);
    this.options.log.info({ message: message.id, sender: message.senderId, reason }, "refused");
  }
}
