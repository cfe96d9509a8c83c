import { expect, onTestFinished, test } from "vitest";
import { serveModel } from "../src/simulator/model/server.ts";

test("the scripted model trickles, reports usage, lists models and transcribes", async () => {
  const server = await serveModel({
    chat: () => ({ pieces: ["a", "b"], everyMs: 1, usage: { total_tokens: 7 } }),
    speech: async ({ fields }) => `${fields.model} heard ${await fields.file.text()}`,
    models: ["small", "large"],
  });
  onTestFinished(() => server.close());
  const { default: OpenAI } = await import("openai");
  const client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: "k" });
  const heard = [];
  for await (const { choices, usage } of await client.chat.completions.create({
    model: "m",
    messages: [],
    stream: true,
  })) {
    heard.push(usage ?? choices[0].delta.content ?? choices[0].finish_reason);
  }
  expect(heard).toEqual(["a", "b", "stop", { total_tokens: 7 }]);
  expect((await client.models.list()).data.map(({ id }) => id)).toEqual(["small", "large"]);
  const file = new File(["hello"], "voice.ogg");
  expect(await client.audio.transcriptions.create({ model: "ear", file })).toEqual({ text: "ear heard hello" });
});
