export const ACCESS_LEVELS = ["read-only", "workspace", "full"] as const;
export type AccessLevel = (typeof ACCESS_LEVELS)[number];

export type Verdict =
  | { verdict: "allow" }
  /** Needs the owner's consent, which they can give in advance through `setting`. */
  | { verdict: "ask"; reason: string; setting: string }
  | { verdict: "refuse"; reason: string };

export const ALLOW: Verdict = { verdict: "allow" };

export function decideTarget(target: string, known: string[], access: AccessLevel): Verdict {
  if (access === "full" || known.includes(target)) return ALLOW;
  return { verdict: "ask", reason: `${target} is outside this conversation`, setting: "allow.targets" };
}
