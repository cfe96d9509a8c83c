import { type Command, type FlagSpec, type Label, takesOperands } from "./lark-command.ts";

export interface Flag {
  name: string;
  value: string;
}

/**
 * One call of lark-cli. The guard judges this, and the argv is written anew from it, so lark-cli never sees a spelling
 * that it could read differently.
 */
export interface LarkCall {
  /** Such as `docs +create`. */
  name: string;
  label: Label;
  operands: string[];
  /** Without `--as` and `--yes`, which only Roost writes. */
  flags: Flag[];
  identity: "bot" | "user";
  /** The model wrote `--yes` itself, which confirms nothing. */
  carriedYes: boolean;
  takesYes: boolean;
}

/** Linux allows 128 KiB. */
const MAX_ARGUMENT_BYTES = 120_000;

/** A profile in strict mode hides `--as` from the help. */
const ALWAYS_KNOWN = new Map<string, FlagSpec>([
  ["--as", { name: "as", takesValue: "yes" }],
  ["--yes", { name: "yes", takesValue: "no" }],
]);

/** Reads what follows the command's words. Aliases and hidden flags are refused: only what the help lists passes. */
export function parseCall(command: Command, args: string[]): LarkCall {
  const name = command.words.join(" ");
  const known = new Map([...command.flags, ...ALWAYS_KNOWN]);
  const operands: string[] = [];
  const flags: Flag[] = [];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg.startsWith("-")) flags.push(checked(readFlag(arg, rest, known, name)));
    else if (takesOperands(command)) operands.push(arg);
    else throw new Error(`Unexpected argument "${arg}". Give each value after its flag; a switch takes none.`);
  }
  const identity = flags.findLast((flag) => flag.name === "as")?.value ?? "bot";
  if (identity !== "bot" && identity !== "user") throw new Error("--as must be bot or user.");
  return {
    name,
    label: command.label,
    operands,
    flags: flags.filter((flag) => flag.name !== "as" && flag.name !== "yes"),
    identity,
    carriedYes: flags.some((flag) => flag.name === "yes"),
    takesYes: command.flags.has("--yes"),
  };
}

export function valuesOf(call: LarkCall, name: string): string[] {
  return call.flags.filter((flag) => flag.name === name).map((flag) => flag.value);
}

/** For a person to read: quoted so that no value can pass for another flag, and with invisible characters spelt out. */
export function showArgv(argv: string[]): string {
  const quote = (text: string): string =>
    /^[\p{L}\p{N}_+@%:,./=-]+$/u.test(text)
      ? text
      : JSON.stringify(text).replace(/[\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
  const shown = argv.map((arg) => {
    const flag = /^--[\w.-]+=/.exec(arg)?.[0] ?? "";
    return flag + quote(arg.slice(flag.length));
  });
  return ["lark-cli", ...shown].join(" ");
}

function readFlag(arg: string, rest: string[], known: Map<string, FlagSpec>, command: string): Flag {
  const spelling = spellingOf(arg);
  if (spelling === "--profile") throw new Error("Refused: the profile cannot be switched.");
  const spec = known.get(spelling);
  if (!spec) {
    const listed = [...known.keys()].filter((each) => each.startsWith("--") && each !== "--yes");
    throw new Error(`"${command}" has no flag ${spelling}. It has: ${listed.join(" ")}`);
  }
  const { name, takesValue } = spec;
  if (arg !== spelling) return { name, value: arg.slice(spelling.length).replace(/^=/, "") };
  const [next] = rest;
  const isSwitch =
    takesValue === "no" || (takesValue === "maybe" && (next === undefined || known.has(spellingOf(next))));
  const value = isSwitch ? "true" : rest.shift();
  if (value === undefined) throw new Error(`${spelling} needs a value.`);
  return { name, value };
}

function spellingOf(arg: string): string {
  return arg.startsWith("--") ? (arg.split("=", 1)[0] ?? arg) : arg.slice(0, 2);
}

function checked(flag: Flag): Flag {
  const instead = "Give the value itself, or write it to a file and pass @path.";
  if (flag.value === "-") throw new Error(`--${flag.name} cannot read standard input. ${instead}`);
  if (Buffer.byteLength(flag.value) > MAX_ARGUMENT_BYTES)
    throw new Error(`--${flag.name} is over ${MAX_ARGUMENT_BYTES / 1000} kB. Write it to a file and pass @path.`);
  return flag;
}
