import { APP } from "../../src/simulator/ids.ts";
import { createWorld } from "./world.ts";

/** A world on the socket and HTTPS, with no lark-cli at all. */
export function socketWorld({ env, ...options } = {}) {
  const alone = { ROOST_EVENTS: "socket", FEISHU_APP_ID: APP.id, LARK_CLI: "/nowhere/lark-cli" };
  return createWorld({ api: "https", platform: { rateLimits: false }, env: { ...alone, ...env }, ...options });
}
