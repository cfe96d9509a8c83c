import { Chalk } from "chalk";

type Paint = (text: string) => string;

/** Of the 256 standard colours. The ordinary text always keeps the terminal's own. */
const PALETTES = {
  dark: { accent: 111, code: 180, faint: 246, good: 114, bad: 210, attention: 221 },
  light: { accent: 25, code: 94, faint: 242, good: 28, bad: 160, attention: 130 },
  /** Middle tones, for a background that is not known. */
  either: { accent: 32, code: 130, faint: 244, good: 29, bad: 167, attention: 166 },
};

export type Theme = Record<keyof typeof PALETTES.dark | "bold" | "italic" | "underline" | "struck", Paint>;

export function themeFor(chosen: "light" | "dark" | undefined, env: NodeJS.ProcessEnv): Theme {
  // Node takes `CI` to mean a log file, but this is a terminal.
  const { CI: _, ...rest } = env;
  const depth = process.stdout.getColorDepth(rest);
  const chalk = new Chalk({ level: depth >= 8 ? 2 : depth >= 4 ? 1 : 0 });
  const { accent, code, faint, good, bad, attention } = PALETTES[chosen ?? background(env)];
  return {
    accent: chalk.ansi256(accent),
    code: chalk.ansi256(code),
    faint: depth >= 8 ? chalk.ansi256(faint) : chalk.dim,
    good: chalk.ansi256(good),
    bad: chalk.ansi256(bad),
    attention: chalk.ansi256(attention),
    bold: chalk.bold,
    italic: chalk.italic,
    underline: chalk.underline,
    struck: chalk.strikethrough,
  };
}

function background({ COLORFGBG }: NodeJS.ProcessEnv): keyof typeof PALETTES {
  const colour = /;(\d+)$/.exec(COLORFGBG ?? "")?.[1];
  if (colour === undefined) return "either";
  return colour === "7" || Number(colour) > 8 ? "light" : "dark";
}
