import { readFile } from "node:fs/promises";
import sharp from "sharp";
import { packagePath } from "../../config/package.ts";
import { codeBlock } from "../../core/markdown.ts";
import { type ChatReply, type ChatRequest, type ModelScript, messagePictures, messageText } from "../model/server.ts";

const HELP = `I am a **scripted** model, so I know only a few tricks. Everything around me is the real Roost.

| Try | What Roost does |
|---|---|
| Paste a picture | Downloads it and asks the vision model |
| Draw a cat | Calls the image model and uploads the result |
| Save a note: buy milk | Writes a file in the workspace and sends it |
| Read note.md | Reads a file, and asks first if it is outside the workspace |
| Ask me | Puts a question to you, with buttons |
| /help | Lists its own commands |

Set \`ROOST_MODEL\`, \`OPENAI_BASE_URL\` and \`OPENAI_API_KEY\` to try a real model here.`;

const WORD_EVERY_MS = 35;
const QUESTION = { question: "What shall we drink?", options: ["Tea", "Coffee", "Water"] };

export const demoScript: ModelScript = {
  models: ["scripted-chat"],
  chat: (request): ChatReply | Promise<ChatReply> =>
    request.model === "scripted-vision" ? measure(request) : trickle(answer(request)),
  async image(): Promise<{ body: object }> {
    const cat = await readFile(packagePath("fixtures", "pictures", "cat.png"));
    return { body: { data: [{ b64_json: cat.toString("base64") }] } };
  },
};

function trickle(reply: ChatReply): ChatReply {
  return typeof reply === "string" ? { pieces: reply.split(/(?<=\s)(?=\S)/), everyMs: WORD_EVERY_MS } : reply;
}

function answer({ messages }: ChatRequest): ChatReply {
  const question = messages.findLast(({ role }) => role === "user");
  const text = question ? messageText(question) : "";
  const last = messages.at(-1);
  const result = last?.role === "tool" ? messageText(last) : undefined;
  const hasCalled = result !== undefined;

  const descriptions = [...text.matchAll(/describes it:\]\n(.*)/g)].map(
    ([, description], index) => `${index + 1}. ${description}`,
  );
  if (descriptions.length > 0) return `A script cannot see, but it can measure:\n\n${descriptions.join("\n")}`;

  const note = /(?:note|笔记)\s*[:：]\s*(.+)/is.exec(text)?.[1];
  if (note) {
    if (hasCalled) return "Saved as `note.md` in the workspace.";
    return {
      calls: [
        ["write", { path: "note.md", content: `${note}\n` }],
        ["feishu_send_file", { path: "note.md" }],
      ],
    };
  }
  const path = /(?:\bread\s|读取?)\s*(\S+)/i.exec(text)?.[1];
  if (path) return hasCalled ? `The tool's answer begins:\n\n${excerpt(result)}` : { calls: [["read", { path }]] };
  if (/\bask me\b|问我/i.test(text))
    return hasCalled ? `I was told:\n\n${excerpt(result)}` : { calls: [["ask_user", QUESTION]] };
  if (/\bdraw\b|画/i.test(text)) {
    return hasCalled
      ? "Here it is. A script can draw only this cat."
      : { calls: [["generate_image", { prompt: text }]] };
  }
  return HELP;
}

function excerpt(text: string): string {
  return codeBlock(text.slice(0, 600).split("\n").slice(0, 10).join("\n"));
}

async function measure({ messages }: ChatRequest): Promise<string> {
  const picture = sharp(messages.flatMap(messagePictures)[0]);
  const [{ width, height }, { dominant }] = await Promise.all([picture.metadata(), picture.stats()]);
  return `${width} × ${height} pixels, mostly rgb(${dominant.r}, ${dominant.g}, ${dominant.b}).`;
}
