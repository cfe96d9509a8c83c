import { newId, OWNER_ID } from "../../src/simulator/ids.ts";
import { TASKS } from "./model.ts";

/** The people and their chats. `sent` is the harness's own record, against which the checker reads Feishu. */
export class People {
  sent = [];
  #nextTask;

  constructor(feishu, chats, random) {
    this.feishu = feishu;
    this.random = random;
    this.#nextTask = random.deck(TASKS);
    const share = (part) => Math.max(1, Math.round(chats * part));
    const many = (count, make) => Array.from({ length: count }, make);
    const direct = (id = newId("ou_")) => ({ chatId: feishu.tenant.directChat(id).id, senders: [id] });
    const group = () => ({
      chatId: feishu.tenant.addChat({ type: "group" }).id,
      senders: many(2, () => random.pick(this.direct).senders[0]),
      mentionsBot: true,
    });
    this.direct = [direct(OWNER_ID), ...many(share(0.55) - 1, () => direct())];
    /** Direct chats whose first message is sent while nobody listens. */
    this.newcomers = many(Math.max(2, share(0.06)), () => direct());
    /** Groups whose history the bot may not read. */
    this.closed = many(share(0.04), group);
    this.groups = many(chats - this.direct.length - this.newcomers.length - this.closed.length, group);
    /** Each is opened by its first message, which may well fall into a gap. */
    this.topics = many(share(0.25), () => ({ ...random.pick(this.groups), thread: true }));
  }

  get invitation() {
    const ids = [...this.direct, ...this.newcomers].map(({ senders }) => senders[0]);
    return `/invite user ${ids.filter((id) => id !== OWNER_ID).join(" ")}`;
  }

  /** A place whose gaps can be recovered, and who speaks there next: one message, a burst, or two people in turn. */
  nextBurst() {
    const { pick, chance, between } = this.random;
    const place = pick([...this.direct, ...this.groups, ...this.topics]);
    const first = pick(place.senders);
    const length = chance(0.2) ? between(2, 5) : 1;
    return Array.from({ length }, () => ({ place, from: chance(0.3) ? pick(place.senders) : first }));
  }

  say({ place, from = place.senders[0], task = this.#nextTask(), withoutEvent = false }) {
    const { chatId, mentionsBot, thread } = place;
    const number = this.sent.length;
    const message = this.feishu.say({ text: `q${number}x ${task}`, from, chatId, mentionsBot, thread, withoutEvent });
    if (thread === true) place.thread = message;
    this.sent.push({ number, task, place, message, isUnrecoverable: false });
    return this.sent.at(-1);
  }
}
