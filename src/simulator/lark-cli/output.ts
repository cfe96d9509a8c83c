const EXIT_CODES = { api: 1, validation: 2, authentication: 3, authorization: 3, config: 3, network: 4, internal: 5 };

export class CliError extends Error {
  constructor(
    readonly type: keyof typeof EXIT_CODES,
    readonly subtype: string,
    message: string,
    readonly details: { code?: number; retryable?: true; retry_after_seconds?: number; hint?: string } = {},
  ) {
    super(message);
  }
}

export function invalid(message: string): CliError {
  return new CliError("validation", "invalid_argument", message);
}

export function unmet(message: string): CliError {
  return new CliError("validation", "failed_precondition", message);
}

export function print(value: object): void {
  console.log(JSON.stringify(value, null, 2));
}

export function printData(data: object): void {
  print({ ok: true, identity: "bot", data });
}

export function printError({ type, subtype, message, details }: CliError): void {
  console.error(JSON.stringify({ ok: false, error: { type, subtype, message, ...details } }, null, 2));
  process.exitCode = EXIT_CODES[type];
}

/** JSON as Go writes it. The escapes count towards the platform's size limits. */
export function goJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Go writes the keys of a map in order. */
export function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, inner]) => [key, sortKeys(inner)]));
}

/** A JSON value as Go prints it: numbers from a million up get an exponent, which spoils a timestamp. */
export function goValue(value: unknown): string {
  if (typeof value !== "number" || Math.abs(value) < 1e6) return String(value);
  return value.toExponential().replace(/e\+(\d)$/, "e+0$1");
}
