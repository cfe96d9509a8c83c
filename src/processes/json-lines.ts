import type { Readable, Transform } from "node:stream";
import ndjson from "ndjson";

/** An event may be 1 MiB, and lark-cli's escapes can make it six times longer. */
const MAX_LINE_LENGTH = 8 * 1024 * 1024;

/** The line splitter underneath ndjson. */
type Splitter = Transform & { overflow: boolean; mapper(line: string): unknown };

/** Reads without pause, since a writer such as lark-cli drops lines when its reader is slow. No line can end the reading. */
export function readJsonLines(
  source: Readable,
  onValue: (value: unknown) => void,
  onSkip: (why: string) => void,
): void {
  const parser = ndjson.parse({ maxLength: MAX_LINE_LENGTH, skipOverflow: true } as object) as unknown as Splitter;
  // Values are boxed, because a bare `null` would mean the end of the stream.
  const parseLine = parser.mapper.bind(parser);
  parser.mapper = (line): object => ({ value: parseLine(line) });
  parser.on("data", ({ value }) => value !== undefined && onValue(value));
  parser.on("error", () => onSkip("not JSON"));

  // `pipe` would let go of the parser at its first error.
  source.on("data", (chunk: Buffer) => {
    const wasOverflowing = parser.overflow;
    parser.write(chunk);
    if (parser.overflow && !wasOverflowing) onSkip("too long");
  });
  source.on("end", () => parser.end());
}
