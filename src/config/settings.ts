import { validate as isCronExpression } from "node-cron";
import { z } from "zod";
import { ACCESS_LEVELS } from "../core/access.ts";

export interface SettingInfo {
  about: string;
  env?: string;
  secret?: true;
}

/** Reading the environment, error messages, masking and docs/settings.md all derive from this. */
export const settingInfo = z.registry<SettingInfo>();

function setting<Schema extends z.ZodType>(
  schema: Schema,
  about: string,
  more: Omit<SettingInfo, "about"> = {},
): Schema {
  settingInfo.add(schema, { about, ...more });
  return schema;
}

function group<Shape extends z.ZodRawShape>(shape: Shape): z.ZodPrefault<z.ZodObject<Shape, z.core.$strict>> {
  const schema = z.strictObject(shape);
  return schema.prefault({} as z.input<typeof schema>);
}

const text = z.string().trim().min(1, "must not be empty");
const key = text.regex(/^[!-~]+$/, "must be the key alone, with no spaces or non-ASCII characters");
const amount = z
  .union([z.number(), z.string().trim().min(1).transform(Number)], "must be a number")
  .pipe(z.number("must be a number").min(0, "must not be negative"));
const count = amount.pipe(z.int("must be a whole number").min(1, "must be at least 1"));
const flag = z.union([z.boolean(), z.stringbool()], "must be true or false");
const endpoint = z
  .url({ protocol: /^https?$/, error: "must be a URL that starts with http:// or https://" })
  // People paste the whole route from a provider's example.
  .transform((url) => url.replace(/(\/chat\/completions|\/images\/generations)?\/*$/, ""));
const params = z.record(z.string(), z.json());
const host = text
  .toLowerCase()
  .regex(/^(\*\.)?[a-z\d.-]+$/, "must be a host name such as example.com or *.example.com");

export const settingsSchema = z.strictObject({
  agent: setting(z.enum(["builtin"]).default("builtin"), "The agent that does the work", { env: "ROOST_AGENT" }),
  owner: setting(
    text.regex(/^ou_\w+$/, "must be an open_id, which starts with ou_").optional(),
    "The one person who is answered. Unset: the app's owner",
    { env: "ROOST_OWNER" },
  ),
  access: setting(z.enum(ACCESS_LEVELS).default("workspace"), "`read-only`, `workspace` or `full`", {
    env: "ROOST_ACCESS",
  }),
  workspace: setting(text.optional(), "The agent's working folder. Unset: `~/roost-workspace/<profile>`", {
    env: "ROOST_WORKSPACE",
  }),
  language: setting(z.enum(["zh", "en"]).optional(), "`zh` or `en`. Unset: `zh` on Feishu, `en` on Lark", {
    env: "FEISHU_LANGUAGE",
  }),
  concurrency: setting(count.default(50), "How many conversations may have a turn running at once"),
  drainSeconds: setting(amount.default(20), "How long a stopping resident lets its work finish"),
  lark: group({
    cli: setting(text.default("lark-cli"), "The lark-cli executable, as a path or a name on PATH", { env: "LARK_CLI" }),
    profile: setting(text.optional(), "The lark-cli profile. Unset: its current one", { env: "ROOST_LARK_PROFILE" }),
    timeoutSeconds: setting(count.default(20), "How long one call may take; uploads and downloads get ten times this"),
  }),
  model: group({
    name: setting(text.optional(), "The chat model. Required", { env: "ROOST_MODEL" }),
    baseUrl: setting(endpoint.default("https://api.openai.com/v1"), "Its Chat Completions endpoint", {
      env: "OPENAI_BASE_URL",
    }),
    apiKey: setting(key.optional(), "Its key. Required, but any word does for a server that checks none", {
      env: "OPENAI_API_KEY",
      secret: true,
    }),
    params: setting(params.default({}), 'Extra request fields, such as `{"temperature": 0.6}`'),
    seesPictures: setting(flag.default(false), "Give pictures to the chat model itself", {
      env: "ROOST_MODEL_SEES_PICTURES",
    }),
    contextTokens: setting(count.default(64_000), "Its context window; history is compacted to stay inside", {
      env: "ROOST_MODEL_CONTEXT",
    }),
    maxSteps: setting(count.default(30), "Model calls in one turn"),
    silenceSeconds: setting(count.default(180), "How long any model may send nothing before the call fails"),
  }),
  vision: group({
    name: setting(text.optional(), "The model that describes pictures", { env: "FEISHU_VISION_MODEL" }),
    baseUrl: setting(endpoint.optional(), "Its endpoint. Unset: the chat model's"),
    apiKey: setting(key.optional(), "Its key. Unset: the chat model's, if they share a server", { secret: true }),
    params: setting(params.default({}), "Extra request fields"),
  }),
  image: group({
    name: setting(text.optional(), "The model that draws", { env: "ROOST_IMAGE_MODEL" }),
    baseUrl: setting(endpoint.optional(), "Its endpoint. Unset: the chat model's"),
    apiKey: setting(key.optional(), "Its key. Unset: the chat model's, if they share a server", { secret: true }),
    params: setting(params.default({}), "Extra request fields"),
    api: setting(
      z.enum(["openai", "siliconflow"]).optional(),
      "`openai` or `siliconflow`. Unset: chosen by the endpoint's host",
    ),
  }),
  allow: group({
    targets: setting(
      z.array(text.regex(/^o[uc]_\w+$/, "must start with ou_ or oc_")).default([]),
      "Other people (`ou_`) and chats (`oc_`) that the agent may send to",
    ),
    hosts: setting(z.array(host).default([]), "Hosts that the agent may download from unasked"),
    folders: setting(z.array(text).default([]), "Other folders that the agent may use like the workspace"),
  }),
  cleanup: group({
    retentionDays: setting(amount.default(7), "Days that attachments and drawn pictures are kept", {
      env: "FEISHU_IMG_RETENTION_DAYS",
    }),
    maxMegabytes: setting(amount.default(2000), "Their total size; past it the oldest go first"),
    schedule: setting(
      text.refine(isCronExpression, "must be a cron expression such as 17 * * * *").default("17 * * * *"),
      "When cleanup runs, besides at start",
    ),
  }),
});

export type Settings = z.output<typeof settingsSchema>;

export interface DeclaredSetting extends SettingInfo {
  path: string[];
}

export function declaredSettings(object: z.ZodObject = settingsSchema, parent: string[] = []): DeclaredSetting[] {
  return Object.entries(object.shape).flatMap(([name, schema]) => {
    const path = [...parent, name];
    const info = settingInfo.get(schema);
    return info ? [{ ...info, path }] : declaredSettings(schema.unwrap(), path);
  });
}

export function valueAt(settings: unknown, path: string[]): unknown {
  return path.reduce((value, name) => (value as Record<string, unknown> | undefined)?.[name], settings);
}
