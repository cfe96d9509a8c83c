import type { Approval } from "./ask.ts";

export const ACCESS_LEVELS = ["read-only", "workspace", "full"] as const;
export type AccessLevel = (typeof ACCESS_LEVELS)[number];

const ROLES = ["member", "admin", "owner"] as const;
export type Role = (typeof ROLES)[number];

export interface Person {
  id: string;
  role: Role;
}

export function ranksAs(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

export function lowestAccess(...levels: AccessLevel[]): AccessLevel {
  return ACCESS_LEVELS.find((level) => levels.includes(level)) ?? "read-only";
}

export type Verdict = { verdict: "allow" } | ({ verdict: "ask" } & Approval) | { verdict: "refuse"; reason: string };

export const ALLOW: Verdict = { verdict: "allow" };

export function decideTarget(target: string, known: string[], access: AccessLevel): Verdict {
  if (access === "full" || known.includes(target)) return ALLOW;
  return {
    verdict: "ask",
    title: { en: "Send this outside the conversation?", zh: "要发送到这个会话之外吗？" },
    detail: `→ ${target}`,
    decider: "admin",
  };
}
