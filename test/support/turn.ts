import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { openToolbox } from "../../src/tools/toolbox.ts";
import { scratch } from "./files.ts";

/** One turn's use of a tool, by the owner in their direct chat. Whoever is asked gives `turn.answer`. */
export function openTurn(
  tool,
  { access = "workspace", answer = "denied", root = scratch(), typed = [], ...more } = {},
) {
  const [workspace, state] = ["workspace", "state"].map((name) => join(root, name));
  const attachments = join(state, "attachments/mine");
  mkdirSync(workspace, { recursive: true });
  const stop = new AbortController();
  const asked = [];
  const context = {
    starter: { id: "ou_owner", role: "owner" },
    chat: { id: "oc_here", type: "direct" },
    workspace,
    files: { access, folders: [workspace], attachments, approved: [], secretStores: [state] },
    urls: { access, hosts: [], typed },
    modelOrigins: [],
    asker: { approve: async (approval) => asked.push(approval) && turn.answer },
    signal: stop.signal,
    willAct() {},
    ...more,
  };
  const toolbox = openToolbox([tool], context, (text) => text);
  const use = async (args) => {
    const { ok, output } = await toolbox.call(tool.name, args);
    return ok ? output : `Error: ${output}`;
  };
  const turn = { root, workspace, state, attachments, context, asked, answer, stop, use };
  return turn;
}
