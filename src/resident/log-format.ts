export const LOG_NAME = "roost.log";

/** A line of the log file, for people. */
export function formatLogLine(line: string): string {
  try {
    const { time, level, msg, ...fields } = JSON.parse(line);
    const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return [localTime(time), level.padEnd(5), msg, ...details].join(" ");
  } catch {
    return line;
  }
}

/** Not through Intl, whose data would add 8 MB to an idle resident. */
function localTime(time: number): string {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace("T", " ");
}
