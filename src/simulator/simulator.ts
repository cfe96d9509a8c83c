import type { IncomingMessage, ServerResponse } from "node:http";
import { Accounts } from "./api/accounts.ts";
import { appRoutes } from "./api/app.ts";
import { cardRoutes } from "./api/cardkit.ts";
import { commentRoutes } from "./api/comments.ts";
import { buttonsOf } from "./api/content.ts";
import { Gateway, type GatewayOptions } from "./api/gateway.ts";
import { historyRoutes } from "./api/history.ts";
import { messageRoutes } from "./api/messages.ts";
import { Office } from "./api/office.ts";
import { resourceRoutes } from "./api/resources.ts";
import { BUS_PATH } from "./bus/protocol.ts";
import { Comments } from "./comments.ts";
import { OWNER_ID } from "./ids.ts";
import { LongConnection } from "./long-connection.ts";
import { type Loopback, serveOnLoopback } from "./loopback.ts";
import { type Message, Tenant } from "./tenant.ts";
import { draftOf, type Utterance } from "./utterance.ts";

export type { Utterance };

/** A strict local Feishu: HTTP API and long connection. */
export class Simulator {
  readonly tenant = new Tenant();
  readonly office = new Office();
  readonly accounts = new Accounts();
  readonly events: LongConnection;
  readonly comments: Comments;
  readonly gateway: Gateway;
  readonly #clock = setInterval(() => this.tenant.closeOverdueStreams(), 1000).unref();

  static async start(options: GatewayOptions = {}): Promise<Simulator> {
    const loopback = await serveOnLoopback((request, response) => simulator.#serve(request, response));
    const simulator: Simulator = new Simulator(loopback, options);
    return simulator;
  }

  private constructor(
    readonly loopback: Loopback,
    options: GatewayOptions,
  ) {
    this.events = new LongConnection(this.tenant, loopback);
    this.comments = new Comments(this.tenant, this.events);
    const routes = [
      messageRoutes,
      historyRoutes,
      cardRoutes,
      resourceRoutes,
      appRoutes,
      this.accounts.routes,
      this.office.routes,
      commentRoutes(this.comments, this.office.documents),
      this.events.routes,
    ];
    this.gateway = new Gateway(this.tenant, routes.flat(), options);
  }

  say(utterance: Utterance): Message {
    const message = this.tenant.addMessage(draftOf(this.tenant, utterance));
    if (!utterance.withoutEvent) this.deliver(message);
    return message;
  }

  /** Pushes the message's event; a second call is a redelivery. */
  deliver(message: Message): void {
    this.events.push(message);
  }

  /** Presses a button of the card as it shows now. */
  press(message: Message, label: string, from: string = OWNER_ID): void {
    const buttons = buttonsOf(message.content);
    const button = buttons.find((each) => each.label === label);
    if (!button) throw new Error(`no button "${label}" among ${JSON.stringify(buttons.map((each) => each.label))}`);
    if (button.value === undefined) throw new Error(`the button "${label}" has no callback`);
    this.events.pushPress(message, button.value, from);
  }

  botMessages(): Message[] {
    return [...this.tenant.sentByBot];
  }

  close(): Promise<void> {
    clearInterval(this.#clock);
    this.events.killBus();
    return this.loopback.close();
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url?.startsWith(BUS_PATH)) this.events.buses.serve(request, response);
    else await this.gateway.serve(request, response);
  }
}
