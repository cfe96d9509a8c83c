// Sending, drawing and downloading.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { CAT, CHART, plainPicture, put } from "./support/files.ts";
import { startModel } from "./support/model.ts";
import { serve, setUp } from "./support/toolbox.ts";

describe("sending", () => {
  test("this conversation and listed recipients need no approval", async () => {
    const { sent, use } = setUp();
    await use("feishu_send", { text: "there", target: "oc_listed" });
    await use("feishu_send", { text: "here", target: "" });
    expect(sent).toEqual([
      { what: "there", target: "oc_listed" },
      { what: "here", target: undefined },
    ]);
  });

  test.each([
    [
      "an SVG",
      async () => '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>',
      { format: "jpeg", width: 40 },
    ],
    ["an AVIF", () => plainPicture(40, 20).avif().toBuffer(), { format: "jpeg", width: 40 }],
    ["a very wide picture", () => plainPicture(13_000, 100).png().toBuffer(), { width: 12_000 }],
    ["a large GIF", () => plainPicture(2400, 100).gif().toBuffer(), { format: "gif", width: 2000 }],
    ["a 12 MB PNG", () => plainPicture(2000, 2000).png({ compressionLevel: 0 }).toBuffer(), { width: 2000 }],
    [
      "a photo taken sideways",
      () => plainPicture(40, 20).withMetadata({ orientation: 6 }).jpeg().toBuffer(),
      { width: 20 },
    ],
  ])("%s becomes a picture that Feishu takes", async (_, make, expected) => {
    const { workspace, sent, use } = setUp();
    expect(await use("feishu_send_image", { path: put(join(workspace, "picture"), await make()) })).toBe("Sent.");
    expect(await sharp(sent[0].what.bytes).metadata()).toMatchObject(expected);
    expect(sent[0].what.bytes.length).toBeLessThan(10_000_000);
  });

  test("what Feishu cannot take is refused at once", async () => {
    const { workspace, use } = setUp();
    expect(await use("feishu_send_file", { path: put(join(workspace, "a"), "") })).toContain("empty file");
    expect(await use("feishu_send_file", { path: put(join(workspace, "b"), Buffer.alloc(30_000_001)) })).toContain(
      "30 MB",
    );
    expect(await use("feishu_send_image", { path: put(join(workspace, "c.png"), "text") })).toContain("not a picture");
  });
});

describe("drawing", () => {
  const base64 = CAT.toString("base64");

  test.each([
    ["data[].b64_json", () => ({ data: [{ b64_json: base64, url: "" }] })],
    ["a data: URL", () => ({ data: [{ url: `data:image/png;base64,${base64}` }] })],
    ["data[].url", (url) => ({ data: [{ url }] })],
    ["images[].url", (url) => ({ images: [{ url }] })],
  ])("a reply with %s is saved", async (_, reply) => {
    const origin = await serve((request, response) => {
      if (request.method === "GET") response.end(CAT);
      else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply(`${origin}/cat`)));
    });
    const { use } = setUp({
      imageModel: { name: "brush", baseUrl: origin, apiKey: "k", api: "openai", silenceMs: 30_000 },
    });
    expect(readFileSync(await use("generate_image", { prompt: "a cat" }))).toEqual(CAT);
  });

  test("SiliconFlow gets its own field names, and edits through the generations route", async () => {
    const model = await startModel();
    model.image = () => ({ body: { images: [{ b64_json: base64 }] } });
    const { workspace, use } = setUp({ imageModel: model.endpoint({ name: "brush", api: "siliconflow" }) });
    await use("generate_image", { prompt: "p", size: "512x512", reference: put(join(workspace, "chart"), CHART) });
    const image = `data:image/jpeg;base64,${CHART.toString("base64")}`;
    expect(model.imageRequests).toEqual([
      { route: "images/generations", fields: { model: "brush", prompt: "p", image_size: "512x512", image } },
    ]);
  });

  test("an edit uploads the picture as a form", async () => {
    const model = await startModel();
    model.image = () => ({ body: { data: [{ b64_json: base64 }] } });
    const { workspace, use } = setUp({ imageModel: model.endpoint({ name: "brush", api: "openai" }) });
    await use("generate_image", { prompt: "一只猫", reference: put(join(workspace, "chart"), CHART) });
    expect(model.imageRequests).toMatchObject([
      {
        route: "images/edits",
        fields: { model: "brush", prompt: "一只猫", image: { name: "reference.jpeg", type: "image/jpeg" } },
      },
    ]);
    expect(Buffer.from(await model.imageRequests[0].fields.image.arrayBuffer())).toEqual(CHART);
  });

  test("a slow drawing is ordered once", async () => {
    const model = await startModel();
    model.image = () => new Promise(() => undefined);
    const { use } = setUp({ imageModel: model.endpoint({ api: "openai", silenceMs: 500 }) });
    expect(await use("generate_image", { prompt: "p" })).toContain("timed out");
    expect(model.imageRequests.length).toBeLessThanOrEqual(1);
  });

  test("failures are named", async () => {
    const model = await startModel();
    const { sent, use } = setUp({ imageModel: model.endpoint({ api: "openai" }) });
    const elsewhere = await serve((_, response) => void response.end(CAT));
    for (const [reply, expected] of [
      [{ status: 400, body: { error: { message: "unsafe prompt" } } }, "unsafe prompt"],
      [{ body: { data: [] } }, "no picture"],
      [{ body: { data: [{ b64_json: "AAAA" }] } }, "not a picture"],
      [{ body: { data: [{ url: elsewhere }] } }, "private address"],
    ]) {
      model.image = () => reply;
      expect(await use("generate_image", { prompt: "p" })).toContain(expected);
    }
    expect(sent).toEqual([]);
    expect(await setUp().use("generate_image", { prompt: "p" })).toContain("ROOST_IMAGE_MODEL");
  });
});

describe("downloading", () => {
  test("the file is saved among the attachments under a harmless name", async () => {
    const origin = await serve((request, response) => {
      if (request.url === "/moved") response.writeHead(302, { location: "/%E6%8A%A5%E5%91%8A.txt" });
      if (request.url === "/named") response.setHeader("content-disposition", 'attachment; filename="../../.bashrc"');
      response.end("content");
    });
    const { use } = setUp({ modelOrigins: [origin] });
    const path = await use("feishu_download", { url: `${origin}/moved` });
    expect([basename(path), await use("read", { path })]).toEqual(["报告.txt", "content"]);
    expect(await use("feishu_download", { url: `${origin}/named` })).toMatch(
      /attachments\/mine\/received-\w+\/_\.\._\.bashrc$/,
    );
  });

  test.each([
    [Buffer.from('attachment; filename="报告.pdf"').toString("latin1"), "报告.pdf"],
    [Buffer.from("attachment; filename=报告.pdf").toString("latin1"), "报告.pdf"],
    ['attachment; filename="%E6%8A%A5%E5%91%8A.pdf"', "报告.pdf"],
    ["attachment; filename*=UTF-8''%E6%8A%A5%E5%91%8A.pdf", "报告.pdf"],
    ['attachment; filename="café.pdf"', "café.pdf"],
  ])("a compressed response named by %j is saved decoded, as %s", async (disposition, name) => {
    const headers = { "content-encoding": "gzip", "content-disposition": disposition };
    const origin = await serve((_, response) => void response.writeHead(200, headers).end(gzipSync("content")));
    const path = await setUp({ modelOrigins: [origin] }).use("feishu_download", { url: origin });
    expect([basename(path), readFileSync(path, "utf8")]).toEqual([name, "content"]);
  });

  test("a private address is never reached: named, spelt oddly, behind a redirect, or at full access", async () => {
    let hits = 0;
    const { port } = new URL(await serve((_, response) => void response.end(`${++hits}`)));
    const origin = await serve(
      (request, response) => void response.writeHead(302, { location: request.url.slice(1) }).end(),
    );
    const { use } = setUp({ access: "full", modelOrigins: [origin] });
    for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
      const url = `http://${host}:${port}/`;
      expect(await use("feishu_download", { url })).toContain("private address");
      expect(await use("feishu_download", { url: `${origin}/${url}` })).toContain("private address");
    }
    expect(await use("feishu_download", { url: `${origin}/file:///x` })).toContain("only http and https");
    expect(hits).toBe(0);
  });

  test("a host that nobody named is asked about before it is looked up", async () => {
    const { port } = new URL(await serve((_, response) => void response.end()));
    const url = `http://localhost:${port}/a?b=c`;
    const { asked, use } = setUp();
    expect(await use("feishu_download", { url })).toContain("denied");
    expect(asked).toMatchObject([{ detail: url, grant: { key: "host localhost" } }]);
    expect(await setUp({ answer: "allowed" }).use("feishu_download", { url })).toContain("private address");
  });
});
