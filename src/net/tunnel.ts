import type { Agent, AgentOptions } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";

/** In a file of its own, so that only those who use a proxy load it. */
export function tunnel(proxy: string, options: AgentOptions): Agent {
  return new HttpsProxyAgent(proxy, options);
}
