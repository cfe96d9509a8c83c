import { expect, onTestFinished, test } from "vitest";
import { serveOnLoopback } from "../src/simulator/loopback.ts";
import { webFetchTool } from "../src/tools/web.ts";
import { openTurn } from "./support/turn.ts";

/** A loopback server can be reached only as a model's endpoint. */
async function site(pages, { isNamed = true, isTrusted = true } = {}) {
  const requests = [];
  const server = await serveOnLoopback((request, response) => {
    requests.push(request.url);
    const page = pages[request.url];
    if (page?.to) response.writeHead(302, { location: page.to }).end();
    else if (page?.type) response.writeHead(200, { "content-type": page.type }).end(page.body);
    else response.writeHead(page === undefined ? 404 : 200).end(page);
  });
  onTestFinished(() => server.close());
  const { url } = server;
  const turn = openTurn(webFetchTool, { typed: isNamed ? [url] : [], modelOrigins: isTrusted ? [url] : [] });
  return Object.assign(turn, { url, requests, get: (path, offset) => turn.use({ url: url + path, offset }) });
}

test("a page comes as Markdown, without its scripts and menus", async () => {
  const html = `<!DOCTYPE html><html><head><style>p{}</style><script>alert("<p>")</script></head><body>
    <nav>Menu</nav><h1>猫 &amp; dog</h1><p><a href="../b?c=1">Next</a> <img alt="dot" src="data:image/png;base64,AAAA">
    <table><tr><th>a<th>b<tr><td>1<td>2</table><pre><code class="language-js">a &lt; b</code></pre>`;
  const { get, url } = await site({ "/old": { to: "/docs/a/page" }, "/docs/a/page": html });
  expect(await get("/old")).toBe(
    `# 猫 & dog\n\n[Next](${url}/docs/b?c=1) ![dot]()\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n\n\`\`\`js\na < b\n\`\`\``,
  );
});

test("text stays as it is, other encodings are read, and files are turned away", async () => {
  const { get } = await site({
    "/json": '{"a":"<b>"}',
    "/gbk": { type: "text/html; charset=GBK", body: Buffer.from("<p>\xd6\xd0\xce\xc4</p>", "latin1") },
    "/latin": Buffer.from('<meta charset="iso-8859-1"><p>caf\xe9</p>', "latin1"),
    "/pdf": "%PDF-1.7",
    "/empty": "<html><script>app()</script></html>",
    "/huge": "x".repeat(5_000_001),
  });
  expect([await get("/json"), await get("/gbk"), await get("/latin")]).toEqual(['{"a":"<b>"}', "中文", "café"]);
  expect(await get("/pdf")).toContain("use feishu_download");
  expect(await get("/empty")).toContain("no text");
  expect(await get("/huge")).toContain("larger than 5 MB");
  expect(await get("/gone")).toContain("HTTP 404");
});

test("a long page is fetched once and read in pieces, with nothing lost", async () => {
  const paragraphs = Array.from({ length: 6000 }, (_, index) => `第${index}段 🐈`);
  const { get, requests } = await site({ "/long": paragraphs.map((text) => `<p>${text}</p>`).join("") });
  let whole = "";
  for (let offset = 0; offset >= 0; ) {
    const [piece, next] = (await get("/long", offset)).split(/\n\[\d+ characters in all. The next offset is (\d+).\]/);
    whole += piece;
    offset = Number(next ?? -1);
  }
  expect([whole, requests.length]).toEqual([paragraphs.join("\n\n"), 1]);
});

test("a host that nobody named asks first, and a private address is refused even if named", async () => {
  const unnamed = await site({ "/": "hello" }, { isNamed: false });
  expect(await unnamed.get("/")).toContain("denied");
  const untrusted = await site({ "/": "hello" }, { isTrusted: false });
  expect(await untrusted.get("/")).toContain("private address");
  expect([...unnamed.requests, ...untrusted.requests]).toEqual([]);
  unnamed.answer = "allowed";
  expect(await unnamed.get("/")).toBe("hello");
});
