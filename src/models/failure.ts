import type { ModelEndpoint } from "../config/models.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";

/** `request`: a different one might pass. `unclear`: that, or an outage, since some servers answer 500 to both. */
export type Blame = "request" | "unclear" | "provider";

const BLAME: Record<number, Blame> = { 400: "request", 413: "request", 422: "request", 500: "unclear" };

export class ModelError extends Error {
  constructor(
    message: string,
    readonly blame: Blame = "provider",
  ) {
    super(message);
  }
}

/** Turns whatever the client threw into one line that the user can act on. */
export function explainFailure(error: unknown, { name, baseUrl }: ModelEndpoint): ModelError {
  if (error instanceof ModelError) return error;
  const status =
    error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : undefined;
  const detail = oneLine(messageOf(error));
  if (status === 401) return new ModelError(`${new URL(baseUrl).host} refused the API key (${detail})`);
  if (status === 404)
    return new ModelError(`${baseUrl} has no model "${name}", or is not the right base URL (${detail})`);
  if (status) return new ModelError(`the model answered ${detail}`, BLAME[status]);
  return new ModelError(`the call to ${new URL(baseUrl).host} failed: ${detail} ${systemCode(error) ?? ""}`.trim());
}

function systemCode(error: unknown): unknown {
  return error instanceof Error ? (codeOf(error) ?? systemCode(error.cause)) : undefined;
}
