import { log } from "@clack/prompts";
import { checked } from "../config/editor.ts";
import { loadSettings } from "../config/load.ts";
import type { ModelEndpoint } from "../config/models.ts";
import { SetupError } from "../core/errors.ts";
import { checkLogin, installedAgents, KNOWN_AGENTS } from "../doctor/agents.ts";
import { troubleWith } from "../doctor/models.ts";
import { configuredValue } from "../doctor/one-app.ts";
import { listModels } from "../models/client.ts";
import { PROVIDERS } from "./providers.ts";
import { type Answers, secretFrom, type Wizard } from "./wizard.ts";

const BUILTIN = "builtin";
const EFFORT = "reasoning_effort";

/** Leaves the profile with a coding agent that is installed, or with a model that has answered. */
export async function setUpAgent(wizard: Wizard): Promise<void> {
  const { answers, settings, ask, editor } = wizard;
  const { agent, model } = settings;
  const key = secretFrom(answers.apiKeyFile, "model.apiKey");
  const baseUrl = answers.baseUrl
    ? String(checked("model.baseUrl", answers.baseUrl))
    : PROVIDERS[answers.provider ?? ""]?.baseUrl;
  const wanted = answers.agent ?? (answers.provider || answers.baseUrl || answers.model ? BUILTIN : undefined);
  const hasModel = Boolean(model.name && model.apiKey);
  const isSet = agent !== BUILTIN || hasModel;
  const server = model.name || configuredValue(wizard.profile, "model.baseUrl") ? model.baseUrl : undefined;
  const modelChanges = [
    wizard.differs(answers.baseUrl ? "--base-url" : "--provider", baseUrl, server),
    wizard.differs("--model", answers.model, model.name),
    wizard.differs("--api-key-file", key, server && model.apiKey),
    wizard.differs("--reasoning", answers.reasoning, model.params[EFFORT]),
  ].includes(true);
  const changes = wizard.differs("--agent", wanted, isSet ? agent : undefined) || modelChanges;
  if (isSet && !changes && (await wizard.keeps(agent === BUILTIN ? `the model ${model.name}` : `the agent ${agent}`)))
    return;

  wizard.protect("agent", "model.name", "model.baseUrl", "model.apiKey");
  const chosen = wanted ?? (changes && isSet ? agent : await chooseAgent(wizard));
  if (chosen !== BUILTIN) return useCodingAgent(wizard, chosen);

  // What no flag replaces is kept, unless the server is another or the user has asked to choose again.
  const keepsServer =
    server && (changes || !isSet) && (baseUrl ?? server) === server && (baseUrl || answers.provider !== "other");
  const first = keepsServer
    ? { provider: answers.provider, baseUrl: server, model: answers.model ?? model.name }
    : { ...answers, baseUrl };
  const endpoint = await ask.untilItWorks((isRetry) =>
    isRetry ? askForModel(wizard, {}) : askForModel(wizard, first, key),
  );
  editor.set("agent", BUILTIN);
  editor.set("model.baseUrl", endpoint.baseUrl);
  wizard.saveSecret("model.apiKey", "key", endpoint.apiKey);
  editor.set("model.name", endpoint.name);
  if (answers.reasoning) editor.set(`model.params.${EFFORT}`, answers.reasoning);
  warnOfShell(wizard);
}

async function chooseAgent({ ask, settings }: Wizard): Promise<string> {
  const installed = await installedAgents(settings);
  if (installed.length === 0) return BUILTIN;
  const choices = [
    ...installed.map(({ name, title, version }) => ({
      value: name,
      label: title,
      hint: `${version}, with its own login`,
    })),
    { value: BUILTIN, label: "Roost's built-in agent", hint: "needs a model provider's API key" },
  ];
  return ask.choose("Who should do the work?", "--agent or --provider", choices);
}

async function useCodingAgent({ answers, editor, settings }: Wizard, name: string): Promise<void> {
  if (answers.provider || answers.baseUrl || answers.model || answers.apiKeyFile || answers.reasoning)
    throw new SetupError(`The model's flags are for the built-in agent. ${name} has settings of its own for that.`);
  const known = KNOWN_AGENTS.find((agent) => agent.name === name);
  if (known && !(await installedAgents(settings)).some((agent) => agent.name === name))
    throw new SetupError(`${known.title} does not run here. Run \`npm install -g ${known.npmPackage}\`.`);
  editor.set("agent", name);
  log.success(`${known?.title ?? name} does the work, with the login that it has on this machine.`);
  for (const { text, fix } of known ? await checkLogin(known, settings) : []) log.warn(`${text.en} ${fix?.en}`);
}

async function askForModel(wizard: Wizard, given: Answers, givenKey?: string): Promise<ModelEndpoint> {
  const { ask, answers, settings } = wizard;
  const choices = Object.entries(PROVIDERS).map(([value, { title }]) => ({ value, label: title }));
  const provider =
    given.provider ??
    (given.baseUrl ? "other" : await ask.choose("Which model provider?", "--provider or --agent", choices));
  const preset = PROVIDERS[provider];
  const asUrl = (text: string): string => String(checked("model.baseUrl", text));
  const baseUrl = asUrl(
    given.baseUrl ?? preset?.baseUrl ?? (await ask.text("Its base URL, such as https://host/v1?", "--base-url", asUrl)),
  );
  const apiKey =
    givenKey ??
    preset?.anyKey ??
    (await keyAtHand(wizard, baseUrl)) ??
    (await ask.secret(`Your API key for ${new URL(baseUrl).host}?`, "--api-key-file", (text) =>
      checked("model.apiKey", text),
    ));

  const params = { ...settings.model.params, ...(answers.reasoning && { [EFFORT]: answers.reasoning }) };
  const server = { name: "", baseUrl, apiKey, params, silenceMs: settings.model.silenceSeconds * 1000 };
  const endpoint = { ...server, name: given.model ?? (await chooseModel(wizard, server, preset?.model)) };
  const trouble = await ask.during(`Trying ${endpoint.name}`, troubleWith(endpoint));
  if (trouble) throw new SetupError(`That does not work: ${trouble.en.replaceAll(apiKey, "[secret]")}.`);
  log.success(`${endpoint.name} answers.`);
  return endpoint;
}

/** A key that is set already goes only to the server that it was set for. */
async function keyAtHand({ ask, settings: { model } }: Wizard, baseUrl: string): Promise<string | undefined> {
  if (!model.apiKey || new URL(model.baseUrl).origin !== new URL(baseUrl).origin) return undefined;
  const agrees = await ask.confirm("Use the API key that is set already?", "", { suggested: true, unattended: true });
  return agrees ? model.apiKey : undefined;
}

async function chooseModel({ ask }: Wizard, server: ModelEndpoint, usual: string | undefined): Promise<string> {
  const names = ask.isAttended ? await listModels(server, new AbortController().signal).catch(() => []) : [];
  if (names.length === 0) return ask.text("Which model?", "--model", String, usual);
  const choices = names.map((value) => ({ value, label: value }));
  return ask.choose("Which model?", "--model", choices, { suggested: names.find((name) => name === usual) });
}

function warnOfShell({ profile, settings }: Wizard): void {
  const saved = loadSettings(profile.config, {}).model;
  if (saved.name !== settings.model.name || saved.baseUrl !== settings.model.baseUrl)
    log.warn("ROOST_MODEL or OPENAI_BASE_URL is set in this shell, and wins over what you chose. Unset it.");
}
