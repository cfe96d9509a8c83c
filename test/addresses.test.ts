import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { decideUrl } from "../src/core/url-access.ts";
import { download, isPublicAddress } from "../src/media/download.ts";
import { serveOnLoopback } from "../src/simulator/loopback.ts";

test("only ordinary unicast addresses are public", () => {
  const notPublic = [
    "127.0.0.1",
    "0.0.0.0",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.1.1",
    "100.64.0.1",
    "224.0.0.1",
  ];
  const notPublic6 = ["::", "::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"];
  expect([...notPublic, ...notPublic6].filter(isPublicAddress)).toEqual([]);
  expect(["93.184.216.34", "2606:2800:220:1::1"].every(isPublicAddress)).toBe(true);
});

test.each([
  ["get https://example.com/a.pdf.", "https://example.com/other", undefined, "allow"],
  ["请下载https://Example.COM上的文件", "https://example.com/a", undefined, "allow"],
  ["summarise notes.md and run.sh", "https://notes.md/?d=1", undefined, "ask"],
  ["mail bob@example.com", "https://example.com/", undefined, "ask"],
  ["下载 https://example.com/文件/报告.pdf", "https://example.com/文件/报告.pdf", "https://example.net/a", "allow"],
  ["下载https://example.com/报告.pdf并总结", "https://example.com/报告.pdf", "https://example.net/a", "allow"],
  ["https://a.example/甲，https://b.example/乙，谢谢", "https://b.example/乙", "https://example.net/a", "allow"],
  ["https://example.com/报告", "https://example.com/报告?d=1", "https://example.net/a", "ask"],
  ["[it](https://example.com/a)", "https://example.com/a", "https://cdn.example.net/a", "allow"],
  ["下载 https://example.com/a。", "https://example.com/a", "https://cdn.example.net/a", "allow"],
  ["https://example.com/a", "https://example.com/go?to=x", "https://example.net/x", "ask"],
  ["https://example.com", "https://example.co/", undefined, "ask"],
  ["https://docs.example.com", "https://example.com/", undefined, "ask"],
  ["https://example.com", "https://example.com@example.net/", undefined, "ask"],
  ["", "https://listed.example/a", undefined, "allow"],
  ["", "https://a.wild.example/a", undefined, "allow"],
  ["", "https://notwild.example/a", undefined, "ask"],
])("after %j, %s (redirected to %s): %s", (typed, requested, hop, verdict) => {
  const rules = { access: "workspace", hosts: ["listed.example", "*.wild.example"], typed: [typed] };
  expect(decideUrl(new URL(hop ?? requested), new URL(requested), rules).verdict).toBe(verdict);
});

test.each([
  ["a declared size", (response) => response.writeHead(200, { "content-length": 2e6 }).write("x"), "larger than 1 MB"],
  ["an undeclared size", (response) => response.write(Buffer.alloc(2e6)), "larger than 1 MB"],
  [
    "its decoded size",
    (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(Buffer.alloc(2e6))),
    "larger than 1 MB",
  ],
  ["a body that stalls", (response) => response.write("x"), "longer than 0.3 s", 300],
  ["no answer", () => undefined, "longer than 0.3 s", 300],
  ["endless redirects", (response) => response.writeHead(302, { location: "/" }).end(), "redirects"],
  ["an error status", (response) => response.writeHead(404).end(), "HTTP 404"],
])("a download is refused for %s", async (_, respond, expected, timeoutMs = 30_000) => {
  const { url, close } = await serveOnLoopback((_request, response) => void respond(response));
  onTestFinished(close);
  const rules = { maxBytes: 1e6, timeoutMs, trustedOrigins: [url] };
  await expect(download(new URL(url), rules, new AbortController().signal)).rejects.toThrow(expected);
});
