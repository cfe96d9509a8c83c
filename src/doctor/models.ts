import { type ModelEndpoint, resolveModels } from "../config/models.ts";
import { commandFor, type Profile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import type { Finding } from "../core/finding.ts";
import { type Words, wordsOf } from "../core/words.ts";
import { listModels } from "../models/client.ts";
import { complete } from "../models/completion.ts";
import { explainFailure } from "../models/failure.ts";

const PATIENCE_MS = 30_000;

/** One short call, since only that shows that the key, the balance and the model's name are all good. */
export async function troubleWith(endpoint: ModelEndpoint): Promise<Words | undefined> {
  const enough = new AbortController();
  const prompt = { messages: [{ role: "user" as const, content: "Say OK." }] };
  try {
    await complete({ ...endpoint, silenceMs: PATIENCE_MS }, prompt, enough.signal, () => enough.abort());
    return undefined;
  } catch (error) {
    return enough.signal.aborted ? undefined : wordsOf(error);
  }
}

export async function checkModels(settings: Settings, profile: Profile): Promise<Finding[]> {
  const { chat, ...others } = resolveModels(settings);
  const report = (group: string, { name }: ModelEndpoint, trouble: Words | undefined, works: Words): Finding => {
    if (!trouble)
      return {
        check: "models",
        state: "ok",
        text: { en: `The model \`${name}\` ${works.en}.`, zh: `模型 \`${name}\` ${works.zh}。` },
      };
    const [show, set] = [`config get ${group}`, `config set ${group}.apiKey`].map((command) =>
      commandFor(profile, command),
    );
    return {
      check: "models",
      state: group === "model" ? "fail" : "warn",
      text: {
        en: `The model \`${name}\` does not work: ${trouble.en}.`,
        zh: `模型 \`${name}\` 不可用：${trouble.zh}。`,
      },
      fix: {
        en: `\`${show}\` shows its settings, and \`${set}\` replaces its key.`,
        zh: `\`${show}\` 查看配置，\`${set}\` 更换密钥。`,
      },
    };
  };
  const answers = { en: "answers", zh: "可用" };
  const isReached = { en: "has a server that takes its key", zh: "的服务接受其密钥" };
  return Promise.all([
    ...(chat ? [troubleWith(chat).then((trouble) => report("model", chat, trouble, answers))] : []),
    ...Object.entries(others).flatMap(([group, endpoint]) =>
      endpoint ? [troubleReaching(endpoint).then((trouble) => report(group, endpoint, trouble, isReached))] : [],
    ),
  ]);
}

/** Drawing a picture would cost money. A server need not list its models, so only a refusal or silence counts. */
async function troubleReaching(endpoint: ModelEndpoint): Promise<Words | undefined> {
  try {
    await listModels(endpoint, AbortSignal.timeout(PATIENCE_MS));
    return undefined;
  } catch (error) {
    const { words, blame } = explainFailure(error, endpoint);
    return blame === "provider" ? words : undefined;
  }
}
