import { isUtf8 } from "node:buffer";

export const MASKED = "[secret]";

/** Shorter values are placeholders, such as the key `ollama`; masking those would mangle ordinary words. */
const MIN_SECRET_LENGTH = 8;
const HARMLESS_PREFIX = 4;
/** Such as `postgres` or `change-me`. A longer run of letters is likely to be a generated password. */
const PLAIN_WORDS = /^(?:[A-Za-z][a-z_-]{0,14}|[A-Z_-]{1,15})$/;

/** The start of a secret is removed too before an ellipsis, and at the end of text that is still being written. */
export type Mask = (text: string, state?: "unfinished") => string;

export function masking(secrets: (string | undefined)[]): Mask {
  const spellings = secrets
    .filter((secret): secret is string => (secret?.length ?? 0) >= MIN_SECRET_LENGTH)
    // Inside JSON, such as a line of the log, quotes, backslashes and line breaks are escaped.
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  const known = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  return (text, state) => {
    const masked = known.reduce((rest, secret) => rest.replaceAll(secret, MASKED), text);
    // Text may have been shortened in the middle of a secret.
    const pieces = masked.split(/(?=…|\n\[…)/);
    return pieces
      .map((piece, index) => (state || index < pieces.length - 1 ? known.reduce(withoutStartOf, piece) : piece))
      .join("");
  };
}

/** A copy of JSON data with every string masked. */
export function maskData<Data>(data: Data, mask: Mask): Data {
  return JSON.parse(JSON.stringify(data, (_key, value) => (typeof value === "string" ? mask(value) : value)));
}

/** The values of an environment that are worth masking. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  return Object.entries(env).flatMap(([name, value]) =>
    value && isSecretVariable(name) && !PLAIN_WORDS.test(value) ? [value] : [],
  );
}

/** Whether a secret in these bytes can be replaced without breaking the file. */
export function isMaskable(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0) && bytes.toString("latin1", 0, 5) !== "%PDF-";
}

export function holdsSecret(bytes: Buffer, mask: Mask): boolean {
  return [bytes.toString("utf8"), bytes.toString("utf16le")].some((text) => mask(text) !== text);
}

export function isSecretVariable(name: string): boolean {
  return /(^|_)(API_?KEY|KEY|SECRET|TOKEN|PASSWORD)$/i.test(name);
}

function withoutStartOf(text: string, secret: string): string {
  for (let length = secret.length - 1; length > HARMLESS_PREFIX; length--) {
    if (text.endsWith(secret.slice(0, length))) return text.slice(0, -length);
  }
  return text;
}
