import pThrottle from "p-throttle";
import QuickLRU from "quick-lru";
import { MINUTE, SECOND } from "../../core/time.ts";
import type { LarkCall, LarkRequest } from "../request.ts";

/** Calls take unequal times to arrive, so each window is taken a little longer than the platform's. */
const SLACK_MS = 100;

interface Limit {
  name: string;
  calls: number;
  perMs: number;
}

/** Holds calls back so that they stay within the platform's rate limits. */
export function paced(next: LarkCall): LarkCall {
  const gates = new QuickLRU<string, () => Promise<void>>({ maxSize: 1000 });
  const gateOf = ({ name, calls, perMs }: Limit): (() => Promise<void>) => {
    const gate =
      gates.get(name) ?? pThrottle({ limit: calls, interval: perMs + SLACK_MS, strict: true })(async () => {});
    gates.set(name, gate);
    return gate;
  };
  return async (request, signal) => {
    for (const limit of limitsOf(request)) await gateOf(limit)();
    return next(request, signal);
  };
}

/** The slowest comes first, so that a call does not use up a short window and then wait. */
function limitsOf(request: LarkRequest): Limit[] {
  const api = apiOf(request);
  const target = targetOf(request);
  return [
    { name: `minute ${api}`, calls: 1000, perMs: MINUTE },
    ...(target ? [{ name: target, calls: 5, perMs: SECOND }] : []),
    { name: `second ${api}`, calls: 50, perMs: SECOND },
  ];
}

function apiOf(request: LarkRequest): string {
  if (request.op === "api") return `${request.method} ${request.path.replace(/\/(om_\w+|\d+|elements\/\w+)/g, "/*")}`;
  return request.op === "send" && request.to.thread ? "reply" : request.op;
}

/** A chat takes five messages a second, and a message five patches. */
function targetOf(request: LarkRequest): string | undefined {
  if (request.op === "send") return request.to.id;
  return request.op === "api" && request.method === "PATCH" ? request.path : undefined;
}
