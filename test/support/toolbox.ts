import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { masking } from "../../src/core/secrets.ts";
import { serveOnLoopback } from "../../src/simulator/loopback.ts";
import { openToolbox, TOOLS } from "../../src/tools/toolbox.ts";
import { scratch } from "./files.ts";

export const KEY = "sk-test-5f1c0d2e9b7a";

/** One turn with all the tools that need no set-up. */
export function setUp({ access = "workspace", answer = "denied", ...more } = {}) {
  const root = scratch();
  const [workspace, state, listed] = ["workspace", "state", "listed"].map((name) => join(root, name));
  mkdirSync(workspace);
  const sent = [];
  const asked = [];
  const ask = async (request) => asked.push(request) && answer;
  const record = async (what, target) => sent.push({ what, target }) && "Sent.";
  const context = {
    workspace,
    files: {
      access,
      folders: [workspace, listed],
      attachments: join(state, "attachments/mine"),
      approved: [],
      secretStores: [state, join(workspace, "vault")],
    },
    urls: { access, hosts: [], typed: [] },
    targets: ["oc_listed"],
    modelOrigins: [],
    sender: { sendText: record, sendFile: record, showInTheEnd: record },
    signal: new AbortController().signal,
    asker: { approve: ask, ask },
    willAct() {},
    ...more,
  };
  const toolbox = openToolbox(TOOLS, context, masking([KEY]));
  const use = async (name, args) => {
    const { ok, output } = await toolbox.call(name, args);
    return ok ? output : `Error: ${output}`;
  };
  return { root, workspace, state, listed, sent, asked, toolbox, use };
}

export async function serve(handler) {
  const server = await serveOnLoopback(handler);
  onTestFinished(() => server.close());
  return server.url;
}
