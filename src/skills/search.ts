import * as z from "zod";
import { messageOf, SetupError } from "../core/errors.ts";
import { parseJson } from "../core/text.ts";
import { request } from "../net/http.ts";
import { slug } from "./display.ts";

const MAX_RESULTS = 10;
const TIMEOUT_MS = 15_000;
const MAX_REDIRECTS = 3;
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
    const skills = answer.safeParse(parseJson(await get(new URL(url), AbortSignal.timeout(TIMEOUT_MS)))).data?.skills;
    if (!skills) throw new Error("its answer is not a list of skills");
    return skills
      .filter((skill) => skill !== undefined)
      .slice(0, MAX_RESULTS)
      .map(({ id, source, installs }) => ({ source: `${source}@${slug(id.split("/").at(-1) ?? "")}`, installs }));
  } catch (error) {
    throw new SetupError(`Cannot search ${index}: ${messageOf(error)}.`);
  }
}

async function get(url: URL, signal: AbortSignal, redirects: number = 0): Promise<string> {
  const response = await request(url, { signal });
  let text = "";
  for await (const piece of response.setEncoding("utf8")) {
    text += piece;
    if (text.length > MAX_ANSWER_LENGTH) throw new Error("its answer is too long");
  }
  const { statusCode, headers } = response;
  if (statusCode === 200) return text;
  if (headers.location && redirects < MAX_REDIRECTS) return get(new URL(headers.location, url), signal, redirects + 1);
  throw new Error(`it answered with status ${statusCode}`);
}
