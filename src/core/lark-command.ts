const LABELS = ["read", "write", "high-risk-write"] as const;
export type Label = (typeof LABELS)[number] | "unlabelled";

/** What `lark-cli <words> --help` says about a command. */
export interface Command {
  /** Its own name, whichever alias led to it: `["docs", "+create"]`. */
  words: string[];
  /** A group only lists other commands. */
  isGroup: boolean;
  label: Label;
  /** By every spelling that the help lists: `--jq` and `-q`. */
  flags: Map<string, FlagSpec>;
}

export interface FlagSpec {
  name: string;
  /** `maybe`: the help shows an example in place of the type, which it does for some switches too. */
  takesValue: "yes" | "no" | "maybe";
}

const USAGE = /^Usage:\n((?: +lark-cli\b.*\n)+)/m;
const FLAG_LINE = /^ {2,10}(?:(-\w), )?--([a-z][\w.-]*)(?: (\S+)| {2}|$)/gm;
const TYPE = /^(string|int|uint|float|duration)(s|64|Array)?$/;
const WORD = /^\+?[a-z][\w.-]*$/;
const DEEPEST_COMMAND = 5;

/** The only commands with arguments besides flags, and how many words name them. */
const WITH_OPERANDS = new Map([
  ["api", 1],
  ["schema", 1],
  ["skills", 2],
]);

export function readHelp(help: string): Command | undefined {
  const usage = USAGE.exec(help);
  if (!usage?.[1]) return undefined;
  const flags = new Map<string, FlagSpec>();
  for (const [, short, name = "", type] of help.slice(usage.index).matchAll(FLAG_LINE)) {
    // A description may go on in a line that starts with a flag's name, but a definition comes with a type or none.
    const takesValue = type === undefined ? "no" : TYPE.test(type) ? "yes" : "maybe";
    if (takesValue === "maybe" && flags.has(`--${name}`)) continue;
    for (const spelling of short ? [`--${name}`, short] : [`--${name}`]) flags.set(spelling, { name, takesValue });
  }
  const named = [...help.matchAll(/^Risk: ([\w-]+)/gm)].map(([, label]) => label);
  return {
    words: leadingWords(usage[1].trim().split(/\s+/).slice(1)),
    isGroup: /[[<]command[\]>]/.test(usage[1]),
    label: LABELS.findLast((label) => named.includes(label)) ?? "unlabelled",
    flags,
  };
}

/** The start of an argv that names its command. */
export function commandWords(args: string[]): string[] {
  return leadingWords(args.slice(0, WITH_OPERANDS.get(args[0] ?? "") ?? DEEPEST_COMMAND));
}

export function takesOperands(command: Command): boolean {
  return WITH_OPERANDS.has(command.words[0] ?? "");
}

function leadingWords(args: string[]): string[] {
  const end = args.findIndex((arg) => !WORD.test(arg));
  return end < 0 ? args : args.slice(0, end);
}
