/** Shorter values are placeholders, such as the key `ollama`; masking those would mangle ordinary words. */
const MIN_SECRET_LENGTH = 8;
const HARMLESS_PREFIX = 4;

/** For text that is still being written, the start of a secret at its end is held back too. */
export type Mask = (text: string, state?: "unfinished") => string;

export function masking(secrets: (string | undefined)[]): Mask {
  const known = secrets
    .filter((secret): secret is string => (secret?.length ?? 0) >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  return (text, state) => {
    const masked = known.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
    return state ? known.reduce(withoutStartOf, masked) : masked;
  };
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
