import * as z from "zod";
import { CardEntity } from "../card-entity.ts";
import type { Tenant } from "../tenant.ts";
import { cardRefused, findCardFault } from "./card-rules.ts";
import { audit, mentionsIn } from "./content.ts";
import { elementsOf } from "./elements.ts";
import { type ApiReply, type ApiRequest, type Pace, PlatformError, parseJson, type Route, success } from "./route.ts";

const BAD_PARAMETER = 10002;

const cardJson = z.object({ type: z.literal("card_json"), data: z.string() });
const ordering = z.object({ sequence: z.int().max(2 ** 31 - 1), uuid: z.string().min(1).max(64).optional() });
const reference = z.object({ type: z.literal("card"), data: z.object({ card_id: z.string() }) });

const cardKit = { kind: "counted", scope: "cardkit:card:write" } as const;
const onOneCard = { ...cardKit, pace: ({ params: [key = ""] }: ApiRequest): Pace => ({ key, perSecond: 10 }) };

export const cardRoutes: Route[] = [
  {
    ...cardKit,
    name: "card-create",
    method: "POST",
    path: /^\/open-apis\/cardkit\/v1\/cards$/,
    handle({ tenant, body }): ApiReply {
      const { data } = parseJson(cardJson, body, BAD_PARAMETER);
      check(tenant, data);
      return success({ card_id: new CardEntity(tenant, data).id });
    },
  },
  {
    ...onOneCard,
    name: "card-replace",
    method: "PUT",
    path: /^\/open-apis\/cardkit\/v1\/cards\/([^/]+)$/,
    handle(request): ApiReply {
      const { data } = parseJson(z.object({ card: cardJson }), request.body, BAD_PARAMETER).card;
      const { message } = update(request, () => data);
      if (message) message.contentAsSent = data;
      return success({});
    },
  },
  {
    ...onOneCard,
    name: "card-text",
    method: "PUT",
    path: /^\/open-apis\/cardkit\/v1\/cards\/([^/]+)\/elements\/([^/]+)\/content$/,
    handle(request): ApiReply {
      const { content } = parseJson(z.object({ content: z.string().min(1).max(100_000) }), request.body, BAD_PARAMETER);
      update(request, (card) => withText(card, request.params[1], content));
      return success({});
    },
  },
  {
    ...onOneCard,
    name: "card-settings",
    method: "PATCH",
    path: /^\/open-apis\/cardkit\/v1\/cards\/([^/]+)\/settings$/,
    handle(request): ApiReply {
      const { settings } = parseJson(z.object({ settings: z.string() }), request.body, BAD_PARAMETER);
      const { config } = parseJson(z.object({ config: z.looseObject({}) }), settings, 300122);
      update(request, (card) => card.configured(config));
      return success({});
    },
  },
];

/** The entity that an interactive message names, unless the message holds its own JSON. */
export function entityToSend(tenant: Tenant, content: string): CardEntity | undefined {
  if (!content.includes('"card_id"')) return undefined;
  const id = reference.safeParse(parseJson(z.unknown(), content, 230099)).data?.data.card_id;
  if (id === undefined) return undefined;
  const card = tenant.cards.get(id);
  if (!card || card.isExpired) throw cardRefused(11310, "cardid is invalid");
  if (card.wasSent) throw cardRefused(200780, "card binding biz count over limit");
  card.closeIfOverdue();
  return card;
}

/** A refused call uses up neither its sequence number nor its uuid. */
function update({ tenant, params: [id = ""], body }: ApiRequest, change: (card: CardEntity) => string): CardEntity {
  const { sequence, uuid } = parseJson(ordering, body, BAD_PARAMETER);
  const card = tenant.cards.get(id);
  if (!card) throw refusal(200740, "The card entity does not exist");
  if (card.isExpired) throw refusal(200750, "The card entity has expired");
  if (uuid && card.uuids.has(uuid)) throw refusal(200770, "UUID conflict");
  if (sequence <= card.sequence) throw refusal(300317, "sequence number compare failed");
  card.closeIfOverdue();
  const content = change(card);
  check(tenant, content);
  card.sequence = sequence;
  if (uuid) card.uuids.add(uuid);
  card.write(content, mentionsIn("interactive", content));
  return card;
}

function withText(card: CardEntity, elementId: string | undefined, text: string): string {
  if (card.timedOut) {
    card.timedOut = false;
    throw refusal(200850, "Card streaming timeout");
  }
  if (!card.isStreaming) throw refusal(300309, "streaming mode is closed");
  const document = JSON.parse(card.content);
  const element = elementsOf(document).find(({ element_id }) => element_id === elementId);
  if (!element) throw refusal(300313, "element not found");
  if (element.tag !== "markdown" && element.tag !== "plain_text") throw refusal(300310, "Only text can be updated");
  element.content = text;
  return JSON.stringify(document);
}

function check(tenant: Tenant, content: string): void {
  const fault = findCardFault(tenant, content);
  if (fault?.cardKit === 230099) throw cardRefused(fault.inMessage, fault.why);
  if (fault) throw refusal(fault.cardKit, fault.why);
  audit(tenant, "interactive", content);
}

/** CardKit refuses with HTTP 200, so a client that reads only the status misses it. */
function refusal(code: number, why: string): PlatformError {
  return new PlatformError(code, why, 200);
}
