import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import type { Finding } from "../core/finding.ts";
import { type App, linkToAdd } from "./app.ts";
import { FEATURES } from "./features.ts";

const GRANTED = 1;

const grants = z.object({
  scopes: z.array(z.object({ scope_name: z.string(), grant_status: z.number(), scope_type: z.string().optional() })),
});

/** One finding for each feature that lacks a scope, after one for all the others. */
export async function checkScopes(app: App, settings: Settings): Promise<Finding[]> {
  const { scopes } = grants.parse(await app.call({ op: "api", method: "GET", path: "/application/v6/scopes" }));
  const isGranted = (name: string): boolean =>
    scopes.some((scope) => scope.scope_name === name && scope.grant_status === GRANTED && scope.scope_type !== "user");

  const lacking = FEATURES.flatMap(({ name, scopes: needs, lack }): Finding[] => {
    const missing = needs.filter((choices) => !choices.some(isGranted)).map(([smallest]) => smallest);
    if (missing.length === 0) return [];
    const list = missing.map((scope) => `\`${scope}\``).join(", ");
    return [
      {
        check: "scopes",
        state: lack(settings),
        text: { en: `No permission for ${name.en}.`, zh: `没有权限：${name.zh}。` },
        fix: { en: `Add ${list}, then publish the app.`, zh: `请开通 ${list} 并发布应用。` },
        link: linkToAdd(app, { scopes: missing }),
      },
    ];
  });
  const [served, all] = [FEATURES.length - lacking.length, FEATURES.length];
  const text = {
    en: `The app has the permissions for ${served} of ${all} features.`,
    zh: `${all} 项功能中有 ${served} 项权限齐全。`,
  };
  return served > 0 ? [{ check: "scopes", state: "ok", text }, ...lacking] : lacking;
}
