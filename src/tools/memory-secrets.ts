import { MASKED, type Mask } from "../core/secrets.ts";

const LABEL =
  "(?:(?<![a-z])(?:pass(?:word|wd|phrase|code)|pwd|pin|secret|(?:api|access|private|secret)[ _-]?key|(?<!(?:app|doc|file|folder|node|obj|page|sheet|base|wiki)[ _-]?)token)(?![a-z])|密码|口令|[密秘私]钥|令牌|验证码)";
const SAID_TO_BE = `["']?(?: (?:for|of|to) (?:\\S{1,40} ){0,3}?\\S{1,40}?)?[ \\t]{0,3}(?:(?:is|was|是|为|改成|改为)[ \\t]{0,3}[:：]?|[:=：])\\s{0,3}`;
const NOT_A_VALUE = "(?!(?:in|on|at|the|an?|not|kept|stored|wrong|required|expired|missing|invalid)\\b|\\[secret\\])";

/** Each match is the secret, after the lead-in of its first group. */
const SECRET_SHAPES = [
  /()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/g,
  /()\b(?:[sr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AIza|tvly-)(?=[\w-]{0,80}\d)[\w-]{16,}/g,
  /()\b(?:A[KS]IA[A-Z\d]{16}|LTAI[A-Za-z\d]{12,}|[tu]-[A-Za-z\d_.]{32,})/g,
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(\bBearer )[\w.~+/=-]{16,}/gi,
  /(:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  /(\/bot\/v2\/hook\/)[\w-]{16,}/g,
  new RegExp(`(${LABEL}${SAID_TO_BE})${NOT_A_VALUE}(?:"[^"\\n]{1,200}"|[!-~]{3,})`, "gi"),
  new RegExp(`(${LABEL} ?)(?=[!-~]{0,40}\\d)[A-Za-z\\d][!-~]{5,}`, "gi"),
];

/** Masks the secrets that Roost knows, and text that has the shape or the label of one. */
export function withoutSecrets(text: string, mask: Mask): string {
  return SECRET_SHAPES.reduce((rest, shape) => rest.replace(shape, `$1${MASKED}`), mask(text));
}
