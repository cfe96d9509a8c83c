import * as z from "zod";
import type { LarkCall } from "../../core/lark-call.ts";
import { parseJson } from "../../core/text.ts";
import type { Words } from "../../core/words.ts";
import type { RunLark } from "./setup.ts";

const LINK_LIFETIME_MS = 600_000;

const lack = z.object({
  error: z.object({
    type: z.enum(["authentication", "authorization"]),
    subtype: z.string(),
    missing_scopes: z.array(z.string()).default([]),
    console_url: z.url().optional(),
  }),
});
const loginStart = z.object({ verification_url: z.url(), device_code: z.string() });

/** Turns a missing scope or login into a link for the owner. Whoever opens a login link is logged in, so only they see it. */
export class Authoriser {
  /** When each link was last sent, so that a model that retries does not fill the owner's chat. */
  readonly #sent = new Map<string, number>();

  constructor(
    private readonly run: RunLark,
    private readonly tellOwner: (words: Words) => void,
  ) {}

  /** What the model is told in place of lark-cli's error. Nothing if no link would help. */
  async remedy(call: LarkCall, stderr: string): Promise<string | undefined> {
    const error = lack.safeParse(parseJson(stderr.slice(Math.max(0, stderr.lastIndexOf("\n{"))))).data?.error;
    if (!error) return undefined;
    const { console_url: link, missing_scopes: scopes } = error;
    const needed = scopes.length > 0 ? ` (${scopes.join(", ")})` : "";
    const next = "A link went to the owner's direct chat. Say so, and try again only once they have used it.";
    if (link) {
      await this.#once(link, async () =>
        this.tellOwner({
          en: `\`${call.name}\` needs a permission that the app lacks${needed}. Add it and publish the app: ${link}`,
          zh: `\`${call.name}\` 需要应用尚未开通的权限${needed}。请开通并发布应用：${link}`,
        }),
      );
      return `The app lacks a permission${needed}. ${next}`;
    }
    if (call.identity !== "user" || (error.type === "authorization" && error.subtype !== "missing_scope"))
      return undefined;
    const [domain] = call.name.split(" ");
    const wanted =
      scopes.length > 0 ? `--scope=${scopes.join(" ")}` : domain === "api" ? "--recommend" : `--domain=${domain}`;
    await this.#once(wanted, () => this.#logIn(wanted, call.name));
    return `The owner has to log in for this${needed}. ${next}`;
  }

  async #once(key: string, send: () => Promise<void>): Promise<void> {
    if (Date.now() - (this.#sent.get(key) ?? 0) < LINK_LIFETIME_MS) return;
    await send();
    this.#sent.set(key, Date.now());
  }

  async #logIn(wanted: string, command: string): Promise<void> {
    const started = await this.run(["auth", "login", "--no-wait", "--json", wanted], { timeout: 30_000 });
    const login = loginStart.safeParse(parseJson(started.stdout)).data;
    if (!login)
      throw new Error("The owner has to log in, but lark-cli gave no link. They can run `lark-cli auth login`.");
    this.tellOwner({
      en: `To run \`${command}\` as you, I need you to log in: ${login.verification_url}`,
      zh: `要以你的身份执行 \`${command}\`，请先登录授权：${login.verification_url}`,
    });
    // lark-cli stores the token only if it is waiting when the owner agrees, which may be long after the turn.
    void this.run(["auth", "login", `--device-code=${login.device_code}`], { timeout: LINK_LIFETIME_MS }).then(
      ({ failed }) => {
        this.#sent.delete(wanted);
        if (!failed) this.tellOwner({ en: "You are logged in. Ask me again.", zh: "登录成功，请再说一次你的需求。" });
      },
    );
  }
}
