import { randomBytes } from "node:crypto";

export const APP = { id: "cli_a1b2c3d4e5f60718", secret: "simulated-app-secret", name: "Roost" };
export const TENANT_KEY = "1a2b3c4d5e6f7a8b";

// These match fixtures/events.ndjson.
export const BOT_ID = "ou_751dab5de44156620e6b1988c07ec200";
export const OWNER_ID = "ou_f77bf22d3bcf5d6c89fb8e7c63903b20";
export const OWNER_CHAT = "oc_705bcf0e77bc8b6fc8e66cbf3c055e6c";

/** Another app's bot, such as one that posts alerts. */
export const OTHER_BOT = { id: "ou_786f37bdc6a91fb89974a9ad0d62b43d", appId: "cli_0f1e2d3c4b5a6978", name: "Alerts" };

export const MESSAGE_EVENT = "im.message.receive_v1";
export const PRESS_EVENT = "card.action.trigger";
export const COMMENT_EVENT = "drive.notice.comment_add_v1";
export const RECALL_EVENT = "im.message.recalled_v1";

export function newId(prefix: string): string {
  return prefix + randomBytes(16).toString("hex");
}
