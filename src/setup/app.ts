import { log } from "@clack/prompts";
import { checked } from "../config/editor.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { configuredValue, otherProfileOn, refuseSharedApp } from "../doctor/one-app.ts";
import { Token } from "../lark/https/token.ts";
import { baseUrlOf } from "../resident/setup.ts";
import type { Choice } from "./interview.ts";
import type { CliProfile, CliProfiles } from "./lark-cli.ts";
import { ACCOUNT_HOSTS, type Brand, type NewApp, registerApp } from "./registration.ts";
import { secretFrom, showQrCode, type Wizard } from "./wizard.ts";

const WAYS = "--qr, --lark-profile, or --app-id with --app-secret-file";
/** These mean nothing to another app. Even a person's open_id differs from app to app. */
const OF_ONE_APP = ["app.secret", "lark.profile", "owner", "api"];
const BRANDS: Choice<Brand>[] = [
  { value: "feishu", label: "Feishu (飞书)", hint: "open.feishu.cn" },
  { value: "lark", label: "Lark", hint: "open.larksuite.com" },
];

/** Leaves the profile with an app, and lark-cli with a profile for that app. */
export async function setUpApp(wizard: Wizard, profiles: CliProfiles): Promise<void> {
  const { answers, ask } = wizard;
  const { app, lark } = wizard.settings;
  wizard.protect("app.id", "app.secret", "lark.profile");
  const known = await profiles.list();
  const named = answers.larkProfile === undefined ? undefined : find(known, answers.larkProfile);
  const secret = secretFrom(answers.appSecretFile, "app.secret");
  const id = app.id ?? known.find(({ name }) => name === lark.profile)?.appId;
  const wantsAnother =
    wizard.differs("--lark-profile", named?.appId, id) ||
    wizard.differs("--app-id", answers.appId, id) ||
    (answers.qr && answers.force);

  if (id && !wantsAnother && (await wizard.keeps(`the app ${id}`))) {
    const present = known.find(({ appId }) => appId === id);
    const isNewSecret = wizard.differs("--app-secret-file", secret, app.secret);
    if (present && !isNewSecret) return adopt(wizard, present);
    return add(wizard, profiles, await enter(wizard, known, id, secret ?? app.secret));
  }
  // So that what belongs to this app is dropped with it, even if only lark-cli's profile named it.
  if (id && !app.id) wizard.editor.set("app.id", id);
  await ask.untilItWorks(async (isRetry) => {
    const flagged = named ? `profile ${named.name}` : (answers.appId && "id") || (answers.qr && "qr");
    const way = (!isRetry && flagged) || (await chooseWay(wizard, known));
    if (way === "qr") return add(wizard, profiles, await scan(wizard));
    if (way === "id") {
      const given = isRetry ? [] : [answers.appId, secret ?? wizard.env.FEISHU_APP_SECRET];
      return add(wizard, profiles, await enter(wizard, known, ...given));
    }
    const chosen = find(known, way.replace("profile ", ""));
    return secret ? add(wizard, profiles, await enter(wizard, known, chosen.appId, secret)) : adopt(wizard, chosen);
  });
}

function chooseWay({ ask, profile }: Wizard, known: CliProfile[]): Promise<string> {
  const free = known.filter(({ appId }) => !otherProfileOn(appId, profile));
  return ask.choose("Which Feishu or Lark app should be your bot?", WAYS, [
    { value: "qr", label: "Create a new one", hint: "scan a QR code with your phone" },
    ...free.map(({ name, appId }) => ({
      value: `profile ${name}`,
      label: `That of lark-cli's profile "${name}"`,
      hint: appId,
    })),
    { value: "id", label: "One that I have the id and secret of" },
  ]);
}

async function scan(wizard: Wizard): Promise<NewApp> {
  const own = ownServer(wizard);
  const show = (url: string): void => {
    showQrCode("Scan this with Feishu or Lark, or open the link, and confirm.", url);
    log.message("Waiting for you to confirm…");
  };
  const app = await registerApp(show, own ? { feishu: own, lark: own } : ACCOUNT_HOSTS);
  log.success(`Created the app ${app.id}.`);
  return app;
}

async function enter(wizard: Wizard, known: CliProfile[], givenId?: string, givenSecret?: string): Promise<NewApp> {
  const { ask, answers, profile, settings } = wizard;
  const id = checkedId(givenId ?? (await ask.text("Its App ID, from the developer console", "--app-id", checkedId)));
  refuseSharedApp(id, profile);
  const knownBrand =
    known.find(({ appId }) => appId === id)?.brand ?? (id === settings.app.id ? settings.app.domain : undefined);
  const brand =
    answers.brand ??
    BRANDS.find(({ value }) => value === knownBrand)?.value ??
    (await ask.choose("Where is it?", "--brand", BRANDS, {
      unattended: settings.app.domain === "lark" ? "lark" : "feishu",
    }));
  const secret =
    givenSecret ??
    (await ask.secret(`The App Secret of ${id}?`, "--app-secret-file", (text) => checked("app.secret", text)));

  const credentials = { baseUrl: baseUrlOf(ownServer(wizard) ?? brand), appId: id, appSecret: secret };
  await new Token(credentials, settings.lark.timeoutSeconds * 1000).get().catch((error) => {
    throw new SetupError(messageOf(error));
  });
  return { id, secret, brand };
}

/** Roost saves the secret first, since Feishu hands it over only once. */
async function add(wizard: Wizard, profiles: CliProfiles, app: NewApp): Promise<void> {
  const { editor, profile } = wizard;
  take(wizard, app.id);
  wizard.saveSecret("app.secret", "app's secret", app.secret);
  if (!ownServer(wizard)) editor.set("app.domain", app.brand);
  if (app.ownerId && !wizard.settings.owner && !wizard.answers.owner) editor.set("owner", app.ownerId);
  editor.set("lark.profile", await profiles.ensure(app, `roost-${profile.name}`));
}

/** The name is saved, so that Roost does not follow a later `lark-cli profile use` to another app. */
function adopt(wizard: Wizard, { name, appId, brand }: CliProfile): void {
  take(wizard, appId);
  // The socket does not ask lark-cli where the app is.
  if (!wizard.settings.app.domain) wizard.editor.set("app.domain", brand);
  wizard.editor.set("lark.profile", name);
}

function take(wizard: Wizard, id: string): void {
  const { editor, profile, settings, env } = wizard;
  refuseSharedApp(id, profile);
  const previous = configuredValue(profile, "app.id") ?? settings.app.id;
  if (previous && previous !== id) {
    for (const key of [...OF_ONE_APP, ...(ownServer(wizard) ? [] : ["app.domain"])]) editor.unset(key);
    if (env.FEISHU_APP_ID && env.FEISHU_APP_ID !== id)
      log.warn("FEISHU_APP_ID is set in this shell, and wins over the app that you chose.");
  }
  editor.set("app.id", id);
}

function ownServer({ settings }: Wizard): string | undefined {
  return URL.canParse(settings.app.domain ?? "") ? new URL(settings.app.domain ?? "").origin : undefined;
}

function find(known: CliProfile[], wanted: string): CliProfile {
  const found = known.find(({ name }) => name === wanted);
  const names = known.map(({ name }) => name).join(", ") || "none";
  if (!found) throw new SetupError(`lark-cli has no profile "${wanted}". It has: ${names}.`);
  return found;
}

function checkedId(id: string): string {
  if (!/^cli_\w+$/.test(id)) throw new SetupError("An app's id starts with cli_.");
  return id;
}
