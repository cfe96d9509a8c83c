import { OWNER_CHAT } from "../../src/simulator/ids.ts";
import { startSimulator } from "./lark-cli.ts";

export const markdown = (content, element_id) => ({ tag: "markdown", content, element_id });
export const card = (elements, config) => JSON.stringify({ schema: "2.0", config, body: { elements } });
export const STREAMING = card([markdown("…", "a"), { tag: "hr", element_id: "rule" }], { streaming_mode: true });

/** A simulator, and calls to its API with no client of Roost's between. */
export async function setUp(options = { rateLimits: false }) {
  const feishu = await startSimulator(options);
  feishu.tenant.tokens.add("t-1");
  const request = (method, path, body) =>
    fetch(`${feishu.loopback.url}/open-apis/${path}`, {
      method,
      headers: { authorization: "Bearer t-1" },
      body: JSON.stringify(body),
    });
  const call = async (...args) => (await request(...args)).json();
  const code = async (...args) => (await call(...args)).code;
  const list = (params) =>
    call(
      "GET",
      `im/v1/messages?${new URLSearchParams({ container_id_type: "chat", container_id: OWNER_CHAT, ...params })}`,
    );
  const send = (content, uuid) =>
    call("POST", "im/v1/messages?receive_id_type=chat_id", {
      receive_id: OWNER_CHAT,
      msg_type: "interactive",
      content,
      uuid,
    });
  const create = (data) => call("POST", "cardkit/v1/cards", { type: "card_json", data });

  async function showEntity() {
    const { card_id } = (await create(STREAMING)).data;
    const reference = JSON.stringify({ type: "card", data: { card_id } });
    await send(reference);
    let sequence = 0;
    const write = (method, path, body) =>
      code(method, `cardkit/v1/cards/${card_id}${path}`, { sequence: ++sequence, ...body });
    return {
      reference,
      message: feishu.botMessages().at(-1),
      text: (content, more, id = "a") => write("PUT", `/elements/${id}/content`, { content, ...more }),
      stream: (streaming_mode) =>
        write("PATCH", "/settings", { settings: JSON.stringify({ config: { streaming_mode } }) }),
      replace: (data) => write("PUT", "", { card: { type: "card_json", data } }),
    };
  }
  return { feishu, tenant: feishu.tenant, request, call, code, list, send, create, showEntity };
}
