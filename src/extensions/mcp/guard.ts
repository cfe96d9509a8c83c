import type { Tool as McpTool } from "@modelcontextprotocol/sdk/types.js";
import { type AccessLevel, ALLOW, type Verdict } from "../../core/access.ts";
import { shownSettings } from "./launch.ts";
import type { Server } from "./settings.ts";

/** `identity` stands for the server as it is now set, so that a grant does not pass to another of the same name. */
export function decideCall(
  { name: tool, annotations = {} }: Pick<McpTool, "name" | "annotations">,
  { name, settings }: Server,
  { access, isGroup, isJob, identity }: { access: AccessLevel; isGroup: boolean; isJob: boolean; identity: string },
): Verdict {
  const { readOnlyHint, destructiveHint, openWorldHint } = annotations;
  if (access === "read-only" && !readOnlyHint)
    return { verdict: "refuse", reason: `access is read-only, and ${tool} is not marked as read-only` };

  const isDestructive = !readOnlyHint && destructiveHint === true;
  // A tool that only reads can still carry data out, as in a URL, unless it says that it stays among its own things.
  const isHarmless = readOnlyHint && openWorldHint === false;
  const isAllowed =
    settings.autoApprove.includes(tool) ||
    (!isDestructive && (isHarmless || access === "full" || settings.autoApprove.includes("*")));
  // A server acts with the owner's keys, and no job's plan shows what it writes.
  if (isAllowed && (settings.shared || !isGroup) && (readOnlyHint || !isJob)) return ALLOW;

  const grant = {
    key: `mcp ${identity} ${tool}`,
    covers: { en: "every call of this tool", zh: "对这个工具的所有调用" },
  };
  return {
    verdict: "ask",
    title: { en: "Use this MCP tool?", zh: "允许使用这个 MCP 工具吗？" },
    detail: `${name}: ${tool}`,
    decider: "owner",
    ...(!isDestructive && { grant }),
  };
}

export function askToStart(server: Server, hasChanged: boolean): Verdict {
  const title = hasChanged
    ? {
        en: "This project's MCP server has changed. Run it, with no sandbox?",
        zh: "这个项目的 MCP 服务器有改动。允许在沙箱之外运行吗？",
      }
    : { en: "Run this project's MCP server, with no sandbox?", zh: "允许在沙箱之外运行这个项目的 MCP 服务器吗？" };
  return {
    verdict: "ask",
    title,
    detail: `${server.file}\n${server.name}: ${shownSettings(server)}`,
    decider: "owner",
  };
}
