import { validate as isCronExpression } from "node-cron";
import * as z from "zod";
import { isNamedZone, ZONE_RULE } from "../core/schedule-zone.ts";
import {
  amount,
  count,
  domain,
  endpoint,
  flag,
  group,
  host,
  key,
  level,
  list,
  params,
  positive,
  setting,
  text,
} from "./setting-kinds.ts";

const name = z.string().regex(/^[\p{L}\p{N}_-]+$/u, "must be one word");
const argv = z.array(text, 'must be a list such as ["ssh", "host"]').min(1, "must not be empty");
const allowsMore = (value: unknown): boolean => value !== "read-only";

export const settingsSchema = z.strictObject({
  agent: setting(text.default("builtin"), "`builtin`, `claude`, `codex`, `pi`, or a name in `agents.acp`", {
    env: "ROOST_AGENT",
  }),
  owner: setting(
    text.regex(/^ou_\w+$/, "must be an open_id, which starts with ou_").optional(),
    "The owner's open_id. Unset: the app's owner",
    { env: "ROOST_OWNER" },
  ),
  access: setting(
    level.default("workspace"),
    "What the owner's and admins' turns may do: `read-only`, `workspace` or `full`",
    { env: "ROOST_ACCESS", inChat: "per-chat", widens: allowsMore },
  ),
  memberAccess: setting(level.default("read-only"), "The same for invited members, never above `access`", {
    inChat: "per-chat",
    widens: allowsMore,
  }),
  maxAccess: setting(level.optional(), "The highest level that can be chosen in a chat. Unset: `access` as configured"),
  workspace: setting(text.optional(), "The agent's working folder. Unset: `~/roost-workspace/<profile>`", {
    env: "ROOST_WORKSPACE",
  }),
  workspaces: setting(
    z.record(name, z.strictObject({ path: text, launcher: argv.optional() })).default({}),
    'Named workspaces for `/ws use`: `{"api": {"path": "/srv/api", "launcher": ["ssh", "build"]}}`',
  ),
  language: setting(z.enum(["zh", "en"]).optional(), "`zh` or `en`. Unset: `zh` on Feishu, `en` on Lark", {
    env: "FEISHU_LANGUAGE",
    inChat: "per-chat",
  }),
  concurrency: setting(count.default(50), "How many turns may run at once", { inChat: "global" }),
  midRun: setting(
    z.enum(["queue", "steer"]).default("queue"),
    "A message sent during its sender's turn waits (`queue`) or joins it (`steer`)",
    { inChat: "per-chat" },
  ),
  timeoutMinutes: setting(amount.default(15), "A turn that is silent this long is cancelled; 0 is never", {
    inChat: "per-chat",
  }),
  approvalMinutes: setting(positive.default(30), "How long an approval or a question waits"),
  quoteLength: setting(count.default(8000), "Characters of a quoted message that go into the prompt", {
    inChat: "per-chat",
  }),
  drainSeconds: setting(amount.default(20), "How long a stopping resident lets its work finish"),
  reply: group({
    streaming: setting(flag.default(true), "Stream into a card. Off: a reaction, then one message", {
      env: "FEISHU_STREAMING_REPLY",
      inChat: "per-chat",
    }),
    emoji: setting(
      text.regex(/^\w+$/, "must be an emoji's name, such as OnIt").default("Get"),
      "The reaction's `emoji_type`",
      { inChat: "per-chat" },
    ),
    cadenceMs: setting(
      count.pipe(z.number().min(200, "must be at least 200")).default(400),
      "The first interval between card updates; it grows to ten times this",
      { inChat: "per-chat" },
    ),
    process: setting(
      z.enum(["off", "brief", "detailed"]).default("brief"),
      "Tool activity: `off`, `brief` or `detailed`",
      { inChat: "per-chat" },
    ),
    processIn: setting(
      z.enum(["card", "message"]).default("card"),
      "Shown in the `card`, or in a `message` of its own",
      { inChat: "per-chat" },
    ),
    ringAfterSeconds: setting(
      amount.default(60),
      "A streamed turn this long ends with a new message, so that the phone rings",
      { inChat: "per-chat" },
    ),
  }),
  groups: group({
    policy: setting(
      z.enum(["mention", "open"]).default("mention"),
      "Answer on a `mention`, or every message (`open`)",
      { env: "FEISHU_GROUP_POLICY", inChat: "per-chat", widens: (value): boolean => value === "open" },
    ),
    keywords: setting(list.default([]), "Words that count as a mention; as text, separated by commas", {
      env: "FEISHU_GROUP_KEYWORDS",
      inChat: "per-chat",
      widens: (value): boolean => String(value) !== "",
    }),
    alsoOnReply: setting(
      flag.default(false),
      "A reply to the bot, or in a topic where it has spoken, counts as a mention",
      { env: "FEISHU_GROUP_ALSO_ON_REPLY", inChat: "per-chat", widens: Boolean },
    ),
    bots: setting(flag.default(false), "Answer invited bots that mention Roost", {
      inChat: "per-chat",
      widens: Boolean,
    }),
    botTurns: setting(
      count.pipe(z.number().max(20, "must be at most 20")).default(5),
      "Messages from bots that are taken before a person must speak",
    ),
  }),
  catchUp: group({
    maxAgeHours: setting(positive.default(12), "An older message is not acted on, and its sender is told"),
    dailyCalls: setting(
      amount.default(200),
      "Calls a day for finding what was sent during gaps. Those that find something are free",
    ),
  }),
  jobs: group({
    zone: setting(text.refine(isNamedZone, ZONE_RULE).optional(), "The time zone of new jobs. Unset: this machine's", {
      inChat: "per-chat",
    }),
    concurrency: setting(count.default(2), "How many jobs may run at once, besides `concurrency`", {
      inChat: "global",
    }),
  }),
  limits: group({
    queue: setting(count.default(20_000), "Unfinished messages in all; more are refused"),
    perSender: setting(count.default(500), "Unfinished messages from one person other than the owner"),
    monthlyCalls: setting(
      count.optional(),
      "Roost's share of the tenant's API quota. As it runs low, Roost streams less",
      { inChat: "global" },
    ),
  }),
  api: setting(
    z.enum(["lark-cli", "https"]).optional(),
    "How calls go out: `lark-cli` or `https`. Unset: `https` if `app.secret` is set",
  ),
  events: setting(
    z.enum(["lark-cli", "socket"]).default("lark-cli"),
    "How events come in: `lark-cli`, or Roost's own `socket`, which needs `app.secret` and also hears comments and recalls",
    { env: "ROOST_EVENTS" },
  ),
  app: group({
    id: setting(text.optional(), "The app's id. Unset: that of lark-cli's profile", { env: "FEISHU_APP_ID" }),
    secret: setting(key.optional(), "Its secret, for `https` and `socket`", { env: "FEISHU_APP_SECRET", secret: true }),
    domain: setting(domain.optional(), "`feishu`, `lark` or a base URL. Unset: as in lark-cli's profile", {
      env: "FEISHU_DOMAIN",
    }),
  }),
  lark: group({
    cli: setting(text.default("lark-cli"), "The lark-cli executable, as a path or a name on PATH", { env: "LARK_CLI" }),
    profile: setting(text.optional(), "The lark-cli profile. Unset: its current one", { env: "ROOST_LARK_PROFILE" }),
    timeoutSeconds: setting(count.default(20), "How long one call may take; uploads and downloads get ten times this"),
    botOnly: setting(flag.default(false), "Never let the agent act as the owner (`--as user`)"),
    reconnectSeconds: setting(positive.default(45), "A connection that is down this long is built anew"),
    probeMinutes: setting(amount.default(15), "How often Feishu is asked how many connections the app has; 0 is never"),
  }),
  model: group({
    name: setting(text.optional(), "The chat model. The built-in agent needs it", { env: "ROOST_MODEL" }),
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
  agents: group({
    claude: setting(text.default("claude"), "Claude Code's executable"),
    codex: setting(text.default("codex"), "Codex's executable"),
    pi: setting(text.default("pi"), "Pi's executable"),
    acp: setting(
      z.record(name, z.strictObject({ command: argv, env: z.record(z.string(), z.string()).optional() })).default({}),
      'Other agents, by name: `{"opencode": {"command": ["opencode", "acp"]}}`',
    ),
    maxProcesses: setting(count.default(4), "Coding agents' processes at once"),
    idleMinutes: setting(positive.default(10), "How long one is kept warm"),
  }),
  vision: group(sideModel("The model that describes pictures", "FEISHU_VISION_MODEL")),
  image: group({
    ...sideModel("The model that draws", "ROOST_IMAGE_MODEL"),
    api: setting(
      z.enum(["openai", "siliconflow"]).optional(),
      "`openai` or `siliconflow`. Unset: chosen by the endpoint's host",
    ),
  }),
  speech: group(sideModel("The model that transcribes voice messages", "ROOST_SPEECH_MODEL")),
  allow: group({
    targets: setting(
      z.array(text.regex(/^o[uc]_\w+$/, "must start with ou_ or oc_")).default([]),
      "Other people (`ou_`) and chats (`oc_`) that the agent may send to unasked",
    ),
    hosts: setting(z.array(host).default([]), "Hosts that the agent may download from unasked"),
    folders: setting(z.array(text).default([]), "Other folders that the agent may use like the workspace"),
  }),
  skills: group({
    index: setting(endpoint.default("https://skills.sh"), "Where `roost skills find` and `/find-skill` search"),
  }),
  memory: group({
    conversationDays: setting(amount.default(365), "Days that earlier conversations can be searched; 0 keeps none"),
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

type SideModel = {
  name: z.ZodOptional<typeof text>;
  baseUrl: z.ZodOptional<typeof endpoint>;
  apiKey: z.ZodOptional<typeof key>;
  params: z.ZodDefault<typeof params>;
};

function sideModel(about: string, env: string): SideModel {
  return {
    name: setting(text.optional(), about, { env }),
    baseUrl: setting(endpoint.optional(), "Its endpoint. Unset: the chat model's"),
    apiKey: setting(key.optional(), "Its key. Unset: the chat model's, if they share a server", { secret: true }),
    params: setting(params.default({}), "Extra request fields"),
  };
}
