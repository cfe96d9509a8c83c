import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Metadata, Sharp } from "sharp";
import { Trouble } from "../core/words.ts";

/** Vision models scale anything larger down themselves, after it has been uploaded and paid for. */
const MODEL_LIMITS = { formats: ["jpeg", "png"], side: 1568, bytes: 1_500_000 };
const REFERENCE_LIMITS = { formats: ["jpeg", "png"], side: 4096, bytes: 4_000_000 };
const FEISHU_LIMITS = { formats: ["jpeg", "png", "webp", "gif"], side: 12_000, bytes: 10_000_000 };
const FEISHU_GIF_SIDE = 2000;

export interface Picture {
  bytes: Buffer;
  /** `png`, `jpeg` and so on: the file's extension and its media subtype. */
  format: string;
}

export async function identifyPicture(bytes: Buffer): Promise<Picture> {
  return { bytes, format: (await inspect(bytes)).format };
}

export function fitForModel(bytes: Buffer): Promise<Picture> {
  return fit(bytes, MODEL_LIMITS);
}

export function fitForEditing(bytes: Buffer): Promise<Picture> {
  return fit(bytes, REFERENCE_LIMITS);
}

export async function fitForFeishu(bytes: Buffer): Promise<Picture> {
  const { format, width, height } = await inspect(bytes);
  if (format !== "gif" || Math.max(width, height) <= FEISHU_GIF_SIDE) return fit(bytes, FEISHU_LIMITS);
  const smaller = (await open(bytes, true)).resize(FEISHU_GIF_SIDE, FEISHU_GIF_SIDE, { fit: "inside" });
  return fit(await smaller.toBuffer(), FEISHU_LIMITS);
}

export function dataUrl({ bytes, format }: Picture): string {
  return `data:image/${format};base64,${bytes.toString("base64")}`;
}

/** Returns the new file's path. */
export async function savePicture(folder: string, label: string, { bytes, format }: Picture): Promise<string> {
  const path = join(folder, `${label}-${randomUUID().slice(0, 8)}.${format}`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, bytes, { mode: 0o600 });
  return path;
}

/** A picture within the limits is returned untouched. */
async function fit(bytes: Buffer, limits: typeof MODEL_LIMITS): Promise<Picture> {
  const { format, width, height, orientation = 1 } = await inspect(bytes);
  const longest = Math.max(width, height);
  const isFine = limits.formats.includes(format) && longest <= limits.side && bytes.length <= limits.bytes;
  if (isFine && orientation === 1) return { bytes, format };

  // A long screenshot is unreadable once its long side fits, so it keeps as many pixels as a square would.
  const aspect = longest / Math.min(width, height);
  const stretch = limits === MODEL_LIMITS && aspect > 2 ? Math.min(4, Math.sqrt(aspect)) : 1;
  for (let side = Math.min(longest, limits.side * stretch); ; side *= 0.75) {
    const box = Math.ceil(side);
    const smaller = await (await open(bytes))
      .autoOrient()
      .resize(box, box, { fit: "inside", withoutEnlargement: true })
      .flatten({ background: "white" })
      .jpeg({ quality: 85 })
      .toBuffer();
    if (smaller.length <= limits.bytes) return { bytes: smaller, format: "jpeg" };
  }
}

async function inspect(bytes: Buffer): Promise<Metadata> {
  try {
    return await (await open(bytes)).metadata();
  } catch (cause) {
    throw new Trouble(
      { en: "the file is not a picture in a format that Roost can decode", zh: "不是 Roost 能解码的图片格式" },
      { cause },
    );
  }
}

/** Pictures are opened from bytes and never by path, so that an SVG cannot pull in files beside it. */
async function open(bytes: Buffer, animated: boolean = false): Promise<Sharp> {
  const { default: sharp } = await import("sharp");
  sharp.cache(false);
  return sharp(bytes, { animated, failOn: "error" });
}
