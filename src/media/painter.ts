import * as z from "zod";
import type { ImageEndpoint } from "../config/models.ts";
import { openClient } from "../models/client.ts";
import { explainFailure } from "../models/failure.ts";
import { download } from "./download.ts";
import { dataUrl, fitForEditing, identifyPicture, type Picture } from "./pictures.ts";

const DOWNLOAD_LIMITS = { maxBytes: 50_000_000, timeoutMs: 120_000 };

const results = z.array(z.object({ url: z.string().nullish(), b64_json: z.string().nullish() })).nullish();
const reply = z.object({ data: results, images: results });

export interface Commission {
  prompt: string;
  size?: string;
  reference?: Buffer;
}

export async function paint(endpoint: ImageEndpoint, commission: Commission, signal: AbortSignal): Promise<Picture> {
  const answer = await request(endpoint, commission, signal).catch((error) =>
    Promise.reject(explainFailure(error, endpoint)),
  );
  const { data, images } = reply.safeParse(answer).data ?? {};
  const [first] = [...(data ?? []), ...(images ?? [])];
  const base64 = first?.b64_json || (first?.url?.startsWith("data:") && first.url);
  if (base64) return identifyPicture(Buffer.from(base64.slice(base64.indexOf(",") + 1), "base64"));
  if (!first?.url) throw new Error("the image model returned no picture");

  // These links expire, so the picture is fetched at once.
  const rules = { ...DOWNLOAD_LIMITS, trustedOrigins: [new URL(endpoint.baseUrl).origin] };
  return identifyPicture((await download(new URL(first.url, endpoint.baseUrl), rules, signal)).bytes);
}

async function request(
  endpoint: ImageEndpoint,
  { prompt, size, reference }: Commission,
  signal: AbortSignal,
): Promise<unknown> {
  const client = await openClient(endpoint);
  const common = { ...endpoint.params, model: endpoint.name, prompt };
  const picture = reference && (await fitForEditing(reference));
  if (endpoint.api === "siliconflow") {
    const body = { ...common, ...(size && { image_size: size }), ...(picture && { image: dataUrl(picture) }) };
    return client.post("/images/generations", { body, signal });
  }
  const body = { ...common, ...(size && { size }) };
  if (!picture) return client.images.generate(body, { signal });
  const image = new File([picture.bytes], `reference.${picture.format}`, { type: `image/${picture.format}` });
  return client.images.edit({ ...body, image }, { signal });
}
