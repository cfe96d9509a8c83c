import { execa } from "execa";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { CHART, filesIn, scratch } from "./support/files.ts";
import { startModel } from "./support/model.ts";
import { ROOST } from "./support/world.ts";

const executablePath = [process.env.ROOST_TEST_BROWSER, "chromium", "chromium-browser", "google-chrome"]
  .map((name) => name && which.sync(name, { nothrow: true }))
  .find(Boolean);

async function openDemo(env = {}) {
  const home = scratch();
  const demo = execa(process.execPath, [ROOST, "demo"], {
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, ...env },
    extendEnv: false,
  });
  onTestFinished(async () => {
    demo.kill();
    await demo;
  });
  const url = await new Promise((resolve) => demo.stdout.once("data", (chunk) => resolve(/http\S+/.exec(chunk)[0])));
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  const say = async (text) => {
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Enter");
  };
  return { home, demo, url, page, say };
}

test.skipIf(!executablePath)("a newcomer types, pastes a picture and gets a drawing", async () => {
  const { home, demo, url, page, say } = await openDemo();
  await page.getByText("Scripted model, not an AI").waitFor();
  await say("<b>hello</b>");
  await page.locator(".bot table").waitFor();
  expect(await page.locator(".mine").innerText()).toBe("<b>hello</b>");

  await page.evaluate(
    (bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], "chart.jpg", { type: "image/jpeg" }));
      document.querySelector("textarea").dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    },
    [...CHART],
  );
  await say("What is this?");
  await page.getByText("480 × 300 pixels").waitFor();

  await say("Draw a cat");
  await expect.poll(() => page.locator(".bot img").evaluate((image) => image.naturalWidth)).toBe(384);
  await say("Save a note: buy milk");
  expect(await page.locator(".bot .file").innerText()).toBe("note.md");

  expect((await fetch(new URL("/messages", url), { method: "POST" })).status).toBe(404);
  demo.kill("SIGINT");
  await demo;
  expect(filesIn(home)).toEqual([]);
});

test.skipIf(!executablePath)("a configured model is used and named, and its markup stays text", async () => {
  const model = await startModel();
  model.chat = () => '<img src=x onerror="document.title=1"> [link](javascript:alert(1)) **bold**';
  const { page, say } = await openDemo({ ROOST_MODEL: "mine", OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "k" });
  await page.getByText("Model: mine").waitFor();
  await say("hi");
  await page.locator(".bot strong").waitFor();
  expect(await page.locator(".bot").innerText()).toContain("<img src=x");
  expect(await page.locator(".bot img, .bot a").count()).toBe(0);
});
