/** Shorter values are placeholders, such as the key `ollama`; masking those would mangle ordinary words. */
const MIN_SECRET_LENGTH = 8;

export type Mask = (text: string) => string;

export function masking(secrets: (string | undefined)[]): Mask {
  const known = secrets
    .filter((secret): secret is string => (secret?.length ?? 0) >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  return (text) => known.reduce((masked, secret) => masked.replaceAll(secret, "[secret]"), text);
}

export function isSecretVariable(name: string): boolean {
  return /(^|_)(API_?KEY|KEY|SECRET|TOKEN|PASSWORD)$/i.test(name);
}
