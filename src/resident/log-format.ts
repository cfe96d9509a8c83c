export const LOG_NAME = "roost.log";

/** A line of the log file, for people. */
export function formatLogLine(line: string): string {
  try {
    const { time, level, msg, ...fields } = JSON.parse(line);
    const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return [new Date(time).toLocaleString("sv-SE"), level.padEnd(5), msg, ...details].join(" ");
  } catch {
    return line;
  }
}
