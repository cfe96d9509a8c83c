import type { ModelEndpoint } from "../config/models.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import { Trouble, type Words } from "../core/words.ts";

/** `request`: a different one might pass. `unclear`: that, or an outage, since some servers answer 500 to both. */
export type Blame = "request" | "unclear" | "provider";

const BLAME: Record<number, Blame> = { 400: "request", 413: "request", 422: "request", 500: "unclear" };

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
  const { host } = new URL(baseUrl);
  if (status === 401)
    return new ModelError({
      en: `${host} refused the API key (${detail})`,
      zh: `${host} 拒绝了 API 密钥（${detail}）`,
    });
  if (status === 404)
    return new ModelError({
      en: `${baseUrl} has no model "${name}", or is not the right base URL (${detail})`,
      zh: `${baseUrl} 没有模型“${name}”，或者接口地址不对（${detail}）`,
    });
  if (status) return new ModelError({ en: `the model answered ${detail}`, zh: `模型返回了 ${detail}` }, BLAME[status]);
  const cause = `${detail} ${systemCode(error) ?? ""}`.trim();
  return new ModelError({ en: `the call to ${host} failed: ${cause}`, zh: `调用 ${host} 失败：${cause}` });
}

function systemCode(error: unknown): unknown {
  return error instanceof Error ? (codeOf(error) ?? systemCode(error.cause)) : undefined;
}
