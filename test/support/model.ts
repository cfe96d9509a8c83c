import { onTestFinished } from "vitest";
import { messageText, serveModel } from "../../src/simulator/model/server.ts";

/** A scripted model on loopback. Tests replace `chat` and `image` as they go. */
export async function startModel({ models } = {}) {
  const model = {
    requests: [],
    imageRequests: [],
    url: "",
    chat: (request) => `echo: ${question(request)}`,
    image: undefined,
    endpoint: (more = {}) => ({
      name: "chat",
      baseUrl: model.url,
      apiKey: "k",
      params: {},
      silenceMs: 30_000,
      ...more,
    }),
  };
  const server = await serveModel({
    chat: (request) => model.requests.push(request) && model.chat(request),
    models,
    speech: (request) => model.speech(request),
    image: async (request) => model.imageRequests.push(request) && model.image(request),
  });
  onTestFinished(() => server.close());
  model.url = `${server.url}/v1`;
  return model;
}

export function question(request) {
  return messageText(request.messages.findLast(({ role }) => role === "user"));
}

/** The tool results since the user last spoke. */
export function results({ messages }) {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  return since.filter(({ role }) => role === "tool").map(messageText);
}

/** Answers each step of a turn in order. A step may be a function of the tool results so far. */
export function steps(...replies) {
  return (request) => {
    const since = request.messages.slice(request.messages.findLastIndex(({ role }) => role === "user"));
    const reply = replies[since.filter(({ role }) => role === "assistant").length];
    return typeof reply === "function" ? reply(results(request)) : reply;
  };
}

export const call = (name, args) => ({ calls: [[name, args]] });
