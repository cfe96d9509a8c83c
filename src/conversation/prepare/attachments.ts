import { writeFile } from "node:fs/promises";
import pLimit from "p-limit";
import type { Resource } from "../../core/message.ts";
import { quoteLines, quoteName } from "../../core/quoting.ts";
import { clip } from "../../core/text.ts";
import type { Words } from "../../core/words.ts";
import { extractText } from "../../media/documents.ts";
import { saveFile } from "../../media/files.ts";
import { fitForModel, identifyPicture, savePicture } from "../../media/pictures.ts";
import { transcribe } from "../../media/speech.ts";
import { describePicture } from "../../media/vision.ts";
import { material } from "./material.ts";
import {
  labelOf,
  NO_SPEECH_MODEL,
  NO_VISION_MODEL,
  type Numbered,
  notFetched,
  notRead,
  partlyRead,
} from "./notices.ts";
import { persist, type Surroundings } from "./surroundings.ts";

const PICTURES_AT_ONCE = 10;
/** Each is held in memory, and may be 100 MB. */
const FILES_AT_ONCE = 3;
const EXCERPT_LENGTH = { each: 12_000, inAll: 36_000 };

export interface Attachment extends Numbered {
  /** The sender attached it, and did not merely forward or quote it. */
  isOwn: boolean;
  /** As the platform knows it, which may be as another kind. */
  source: Resource;
}

export interface Opened {
  /** What the prompt says about it. */
  note: string;
  /** A picture for the agent to look at itself. */
  picture?: string;
  notices?: Words[];
  /** The agent gets nothing of it. */
  isLost?: boolean;
}

interface Occasion extends Surroundings {
  question: string;
  excerptLength: number;
}

const OPENERS = { picture: look, voice: listen, file: read, video: keep };

/** Downloads and reads them side by side. No failure stops the rest. */
export function openAll(attachments: Attachment[], question: string, around: Surroundings): Promise<Opened[]> {
  const files = attachments.filter(({ kind }) => kind === "file").length;
  const excerptLength = Math.min(EXCERPT_LENGTH.each, Math.floor(EXCERPT_LENGTH.inAll / files));
  const [small, large] = [pLimit(PICTURES_AT_ONCE), pLimit(FILES_AT_ONCE)];
  return Promise.all(
    attachments.map((one) => {
      const limit = one.kind === "file" || one.kind === "video" ? large : small;
      // A picture is described with the question in view, so a new question needs a new look.
      const key = [one.source.key, one.number, one.kind === "picture" && question];
      return around.keepsakes.once(
        key,
        (signal) => limit(open, one, { ...around, question, excerptLength, signal }),
        around.signal,
      );
    }),
  );
}

async function open(one: Attachment, occasion: Occasion): Promise<Opened> {
  const { reader, speech, keepsakes, signal } = occasion;
  if (one.kind === "voice" && !speech) return lost(one, NO_SPEECH_MODEL);
  const download = (): Promise<Buffer> => persist(() => reader.download(one.source, signal), signal);
  return (one.kind === "picture" ? keepsakes.once([one.source.key], download, signal) : download()).then(
    (bytes) => OPENERS[one.kind](one, bytes, occasion).catch((error) => lost(one, notRead(labelOf(one), error))),
    (error) => lost(one, notFetched(labelOf(one), error)),
  );
}

function lost({ kind, number }: Attachment, notice: Words): Opened {
  return { note: `[${kind} ${number} is not available; the user has been told]`, notices: [notice], isLost: true };
}

async function look({ number, name, isOwn }: Attachment, bytes: Buffer, occasion: Occasion): Promise<Opened> {
  const { folder, viewer, question, signal } = occasion;
  const path = await savePicture(folder, "received", await identifyPicture(bytes));
  const label = `[picture ${number}${name ? ` (${quoteName(name)})` : ""} is saved at ${path}`;
  if (!viewer) return { note: `${label}, but you cannot see it]`, notices: [NO_VISION_MODEL] };

  const scaled = await fitForModel(bytes);
  if (viewer === "agent")
    return { note: `${label}]`, picture: scaled.bytes === bytes ? path : await savePicture(folder, "scaled", scaled) };
  const description = await describePicture(viewer, scaled, { number, question }, signal);
  // The description copies the text in the picture.
  const shown = isOwn ? description : quoteLines(description);
  return { note: `${label}. A vision model describes it:]\n${shown}\n[end of picture ${number}]` };
}

async function listen(one: Attachment, bytes: Buffer, { speech, signal }: Occasion): Promise<Opened> {
  if (!speech) return lost(one, NO_SPEECH_MODEL);
  const words = await transcribe(speech, bytes, signal);
  const source = `voice ${one.number}, as a speech model heard it`;
  return { note: one.isOwn ? `[${source}:]\n${words}\n[end of voice ${one.number}]` : material(source, words) };
}

async function keep({ number, name }: Attachment, bytes: Buffer, { folder }: Occasion): Promise<Opened> {
  return {
    note: `[video ${number} is saved at ${await saveFile(folder, name ?? "video.mp4", bytes)}, but you cannot watch it]`,
  };
}

async function read(one: Attachment, bytes: Buffer, { folder, excerptLength, signal }: Occasion): Promise<Opened> {
  const path = await saveFile(folder, one.name ?? "", bytes);
  const label = `file ${one.number} is saved at ${path}`;
  try {
    const extracted = await extractText({ path, bytes }, signal);
    if (!extracted) return { note: `[${label}; it is not a kind of file whose text Roost extracts]` };
    const { text, gaps, caveat } = extracted;
    await writeFile(`${path}.txt`, text, { mode: 0o600 });
    const source = [`${label}, and its text at ${path}.txt`, ...gaps.map(({ en }) => en), caveat ?? []]
      .flat()
      .join("; ");
    return {
      note: material(source, clip(text, excerptLength)),
      notices: gaps.map((gap) => partlyRead(labelOf(one), gap)),
    };
  } catch (error) {
    return {
      note: `[${label}, but its text could not be read; the user has been told]`,
      notices: [notRead(labelOf(one), error)],
    };
  }
}
