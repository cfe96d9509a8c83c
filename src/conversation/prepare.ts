import pLimit from "p-limit";
import pRetry from "p-retry";
import type { ModelEndpoint } from "../config/models.ts";
import { CallError, type Channel } from "../core/channel.ts";
import { messageOf } from "../core/errors.ts";
import type { Incoming } from "../core/message.ts";
import type { Notice } from "../core/run.ts";
import { fitForModel, identifyPicture, savePicture } from "../media/pictures.ts";
import { describePicture } from "../media/vision.ts";

const PICTURES_AT_ONCE = 10;

export interface Sight {
  channel: Channel;
  /** Where this conversation's pictures are saved. */
  folder: string;
  /** Who looks at them: the agent itself, a vision model, or nobody. */
  viewer: "agent" | ModelEndpoint | undefined;
  signal: AbortSignal;
}

export interface Prepared {
  prompt: string;
  pictures: string[];
  notices: Notice[];
}

interface Seen {
  note: string;
  forAgent?: string;
  notice?: Notice;
}

/** Turns a message into a prompt. No picture's failure stops the rest. */
export async function prepare(message: Incoming, sight: Sight): Promise<Prepared> {
  const seen = await pLimit(PICTURES_AT_ONCE).map(message.pictureKeys, (key, index) =>
    see(message, key, index + 1, sight),
  );
  return {
    prompt: [...seen.map(({ note }) => note), message.text].join("\n\n"),
    pictures: seen.flatMap(({ forAgent }) => forAgent ?? []),
    notices: seen.flatMap(({ notice }) => notice ?? []),
  };
}

async function see(message: Incoming, key: string, number: number, sight: Sight): Promise<Seen> {
  const { channel, signal } = sight;
  const failed = (about: "picture-not-fetched" | "picture-not-read", error: unknown): Seen => ({
    note: `[picture ${number} is not available; the user has been told]`,
    notice: { about, number, reason: messageOf(error) },
  });
  const shouldRetry = ({ error }: { error: Error }): boolean =>
    error instanceof CallError && (error.kind === "transient" || error.kind === "rate-limited");

  return pRetry(() => channel.fetchPicture(message.id, key, signal), {
    retries: 3,
    minTimeout: 300,
    signal,
    shouldRetry,
  }).then(
    (bytes) => look(bytes, number, message.text, sight).catch((error) => failed("picture-not-read", error)),
    (error) => failed("picture-not-fetched", error),
  );
}

async function look(bytes: Buffer, number: number, question: string, { folder, viewer, signal }: Sight): Promise<Seen> {
  const path = await savePicture(folder, "received", await identifyPicture(bytes));
  const label = `[picture ${number} is saved at ${path}`;
  if (!viewer) return { note: `${label}, but you cannot see it]`, notice: { about: "no-vision-model" } };

  const scaled = await fitForModel(bytes);
  if (viewer === "agent")
    return { note: `${label}]`, forAgent: scaled.bytes === bytes ? path : await savePicture(folder, "scaled", scaled) };
  const description = await describePicture(viewer, scaled, { number, question }, signal);
  return { note: `${label}. A vision model describes it:]\n${description}\n[end of picture ${number}]` };
}
