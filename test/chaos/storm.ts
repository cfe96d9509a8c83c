import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "./random.ts";

const VICTIMS = { resident: 6, child: 3, bus: 1 };
const MISHAPS = { none: 4, "dropped connection": 3, outage: 2, "half-open connection": 1 };
const DELIVERIES = { once: 42, "duplicate event": 3, "late duplicate event": 3, overflow: 2 };
/** How many times the run visits the gaps that cannot be recovered, if it is long enough. */
const BLIND_VISITS = 10;
const MAX_BACKLOG = 100;
/** Longer than the longest back-off. */
const PATIENCE_MS = 40_000;

/** The course of a run: one round for each kill, with people talking before, during and after it. */
export class Storm {
  /** The times at which the run gave up waiting for a connection. */
  deafSpells = [];
  #burst = [];

  constructor(stage, { seed, messages, kills }) {
    const random = seeded(seed, "storm");
    Object.assign(this, stage, { messages, kills, random });
    this.nextVictim = random.deck(VICTIMS);
    this.nextMishap = random.deck(MISHAPS);
    this.nextDelivery = seeded(seed, "events").deck(DELIVERIES);
  }

  async run(onRound) {
    const { people, feishu, kills } = this;
    this.resident.start();
    if (!(await this.#listening())) throw new Error(`Roost did not start; see ${this.resident.logFile}`);
    feishu.say({ text: people.invitation });
    await until(() => feishu.botMessages().length > 0);
    await this.#sayInCalm([...people.direct, ...people.groups, ...people.closed]);

    this.weather.isOn = true;
    const blindEvery = Math.max(5, Math.floor(kills / BLIND_VISITS));
    for (let round = 0; round < kills; round++) {
      const share = () => Math.ceil((this.messages - people.sent.length) / (kills - round));
      if (round % blindEvery === 1) await this.#blindRound(Math.floor(round / blindEvery), share);
      else await this.#round(share());
      await this.jobs.afterRound(round === kills - 1);
      onRound(round + 1);
    }
    // The bus warns of an overflow with the next event, which a real overflow always has.
    feishu.deliver(people.sent[0].message);
    await this.#settled();
  }

  async #round(count) {
    const { random, resident } = this;
    const [before, during] = [Math.floor(count * 0.6), Math.floor(count * 0.2)];
    await this.#talk(before / 2);
    this.#mishap(this.nextMishap());
    await this.#talk(before - Math.ceil(before / 2));
    await sleep(random.between(0, 400));
    await this.#kill(this.nextVictim());
    await this.#talk(during);
    resident.start();
    // Now and then the next kill does not wait for the recovery from this one.
    if (random.chance(0.85)) await this.#listening();
    await this.#talk(count - before - during);
    await until(async () => !((await this.status())?.queue.waiting > MAX_BACKLOG));
  }

  /**
   * A message is excused only if it is sent here: while the harness holds the resident dead, to a chat that cannot be
   * listed or that the bot has never heard of. All others to such chats are sent in calm, and must be answered.
   */
  async #blindRound(visit, share) {
    const { people, resident, random } = this;
    await this.#kill("resident");
    const newcomers = people.newcomers.filter((_, index) => Math.floor(index / 2) === visit);
    const closed = random.pick(people.closed);
    const missed = [closed, ...newcomers].map((place) => people.say({ place, withoutEvent: true }));
    // Whoever writes again makes their chat known, and then their first message is due too.
    const returning = newcomers.slice(1);
    for (const entry of missed) entry.isUnrecoverable = !returning.includes(entry.place);
    resident.start();
    await this.#sayInCalm([closed, ...returning]);
    await this.#talk(share());
  }

  async #kill(victim) {
    const { resident, feishu, random } = this;
    const attempts = {
      resident: () => resident.kill(),
      child: () => resident.killChild(random),
      bus: () => (this.hasRealCli ? resident.killBus() : feishu.events.connected > 0 && !feishu.events.killBus()),
    };
    const isHit = await until(() => {
      resident.start();
      return attempts[victim]();
    });
    if (isHit) this.note(`kill: ${victim}`);
  }

  #mishap(name) {
    if (name === "none") return;
    this.note(name);
    if (name === "dropped connection") this.feishu.events.dropAll();
    else if (name === "half-open connection") this.feishu.events.silence();
    else this.weather.outageUntil = Date.now() + this.random.between(300, 1500);
  }

  async #talk(count) {
    const { people, feishu, random } = this;
    for (let said = 0; said < count; said++) {
      if (this.#burst.length === 0) this.#burst = people.nextBurst();
      const delivery = this.nextDelivery();
      // Only the stand-in's bus can be told to overflow.
      const overflows = delivery === "overflow" && !this.hasRealCli && feishu.events.connected > 0;
      const { message } = people.say({ ...this.#burst.shift(), withoutEvent: overflows });
      if (feishu.events.connected === 0) this.note("sent with no connection");
      if (overflows) feishu.events.overflow(message);
      if (delivery === "duplicate event") feishu.deliver(message);
      if (delivery === "late duplicate event")
        feishu.deliver(random.pick(people.sent.filter(({ isUnrecoverable }) => !isUnrecoverable)).message);
      if (overflows || delivery.includes("duplicate")) this.note(delivery);
      await sleep(random.between(2, 50));
    }
  }

  /** Nothing is killed or dropped until the model has seen these. */
  async #sayInCalm(places) {
    await this.#listening();
    const said = places.map((place) => this.people.say({ place }));
    await until(() => said.every(({ number }) => this.model.seen.has(number)));
  }

  async #listening() {
    const isListening = await until(async () => {
      this.resident.start();
      return (await this.status())?.connection.state === "listening" && this.feishu.events.connected > 0;
    });
    if (!isListening) this.deafSpells.push(new Date().toISOString());
    return isListening;
  }

  /** Until Roost has had nothing to do for a while, or has long stopped writing. The checker trusts neither. */
  async #settled() {
    let [busyAt, wroteAt] = [Date.now(), Date.now()];
    const onWrite = () => {
      wroteAt = Date.now();
    };
    this.feishu.tenant.on("message", onWrite).on("update", onWrite);
    while (Date.now() - busyAt < 1500 && Date.now() - wroteAt < 2 * PATIENCE_MS) {
      await this.#listening();
      const { queue, outbox, catchUp } = (await this.status()) ?? {};
      if (!queue || queue.held + queue.waiting + queue.running + outbox.pending + catchUp.due > 0) busyAt = Date.now();
      await sleep(100);
    }
  }
}

/** Says whether it came true in time. */
async function until(isTrue) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50))
    if (await isTrue()) return true;
  return false;
}
