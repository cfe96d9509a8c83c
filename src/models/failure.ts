import type { ModelEndpoint } from "../config/models.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import { Trouble, type Words } from "../core/words.ts";

/** `request`: it was refused. `unclear`: that, or an outage, since providers answer both with the same statuses. */
export type Blame = "request" | "unclear" | "provider";

/** The key, the balance and the rate limit: no other request would fare better. */
const ABOUT_THE_ACCOUNT = [401, 402, 429];

export class ModelError extends Trouble {
  constructor(
    words: Words,
    readonly blame: Blame = "provider",
  ) {
    super(words);
  }
}

/** Turns whatever the client threw into one line that the user can act on. */
export function explainFailure(error: unknown, { name, baseUrl }: ModelEndpoint): ModelError {
  if (error instanceof ModelError) return error;
  const status =
    error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : undefined;
  const detail = oneLine(messageOf(error));
  const blame = status && status <= 500 && !ABOUT_THE_ACCOUNT.includes(status) ? "unclear" : "provider";
  const { host } = new URL(baseUrl);
  if (status === 401)
    return new ModelError({
      en: `${host} refused the API key (${detail})`,
      zh: `${host} 拒绝了 API 密钥（${detail}）`,
    });
  if (status === 404)
    return new ModelError(
      {
        en: `the model answered ${detail} (is ${baseUrl} the right base URL, with a model "${name}"?)`,
        zh: `模型返回了 ${detail}（请确认接口地址 ${baseUrl} 和模型名“${name}”）`,
      },
      blame,
    );
  if (status) return new ModelError({ en: `the model answered ${detail}`, zh: `模型返回了 ${detail}` }, blame);
  const cause = `${detail} ${systemCode(error) ?? ""}`.trim();
  return new ModelError({ en: `the call to ${host} failed: ${cause}`, zh: `调用 ${host} 失败：${cause}` });
}

export function silence({ silenceMs }: ModelEndpoint): ModelError {
  const seconds = silenceMs / 1000;
  return new ModelError({ en: `the model sent nothing for ${seconds} s`, zh: `模型 ${seconds} 秒没有响应` });
}

function systemCode(error: unknown): unknown {
  return error instanceof Error ? (codeOf(error) ?? systemCode(error.cause)) : undefined;
}
