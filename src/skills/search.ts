import { z } from "zod";
import { messageOf, SetupError } from "../core/errors.ts";
import { parseJson } from "../core/text.ts";
import { httpDispatcher } from "../net/dispatcher.ts";
import { slug } from "./display.ts";

const MAX_RESULTS = 10;
const TIMEOUT_MS = 15_000;
const MAX_ANSWER_LENGTH = 2_000_000;

/** The index also lists skills that are not in a GitHub repository. Those cannot be installed, so they are passed over. */
const entry = z.object({
  id: z.string(),
  source: z.string().regex(/^\w[\w-]*\/[\w.-]+$/),
  installs: z.number().catch(0),
});
const answer = z.object({ skills: z.array(entry.optional().catch(undefined)) });

export interface Found {
  /** What `roost skills add` takes: `owner/repository@skill`. */
  source: string;
  installs: number;
}

/** `index` is the base URL of a server with the API of skills.sh. */
export async function searchIndex(index: string, query: string): Promise<Found[]> {
  const url = `${index}/api/search?${new URLSearchParams({ q: query, limit: String(MAX_RESULTS) })}`;
  try {
    const skills = answer.safeParse(parseJson(await get(url))).data?.skills;
    if (!skills) throw new Error("its answer is not a list of skills");
    return skills
      .filter((skill) => skill !== undefined)
      .slice(0, MAX_RESULTS)
      .map(({ id, source, installs }) => ({ source: `${source}@${slug(id.split("/").at(-1) ?? "")}`, installs }));
  } catch (error) {
    throw new SetupError(`Cannot search ${index}: ${messageOf((error as Error).cause ?? error)}.`);
  }
}

async function get(url: string): Promise<string> {
  const [{ default: undici }, dispatcher] = await Promise.all([import("undici"), httpDispatcher()]);
  const response = await undici.fetch(url, { dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) });
  let text = "";
  for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += piece;
    if (text.length > MAX_ANSWER_LENGTH) throw new Error("its answer is too long");
  }
  if (!response.ok) throw new Error(`it answered with status ${response.status}`);
  return text;
}
