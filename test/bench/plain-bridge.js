// The baseline for the lark-cli carrier: what a plain script does. An acknowledgement, then the answer, each through the npm shim.
import { execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const { ROOST_BENCH_SHIM: shim, OPENAI_BASE_URL: model } = process.env;
const send = (chat, text) =>
  promisify(execFile)(shim, ["im", "+messages-send", "--as=bot", `--chat-id=${chat}`, `--text=${text}`]);

const consumer = spawn(shim, ["event", "consume", "im.message.receive_v1", "--as=bot"]);
consumer.stderr.pipe(process.stderr);
createInterface({ input: consumer.stdout }).on("line", async (line) => {
  const { chat_id: chat, content } = JSON.parse(line);
  await send(chat, "Received.");
  const body = JSON.stringify({ model: "chat", stream: true, messages: [{ role: "user", content }] });
  const stream = await (await fetch(`${model}/chat/completions`, { method: "POST", body })).text();
  const chunks = stream.match(/(?<=^data: ){.*/gm).map((chunk) => JSON.parse(chunk));
  await send(chat, chunks.map(({ choices }) => choices[0]?.delta.content ?? "").join(""));
});
