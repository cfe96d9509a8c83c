import { messageOf } from "../core/errors.ts";
import { plainLine } from "../skills/display.ts";

/** Gives nothing if the reading fails, so that one bad file never takes the others with it. */
export type Attempt = <Value>(read: () => Value) => Value | undefined;

export function notingIn(problems: string[]): Attempt {
  return (read) => {
    try {
      return read();
    } catch (error) {
      problems.push(plainLine(messageOf(error), 600));
      return undefined;
    }
  };
}
