import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { INSTRUCTIONS, MCP_NAME, type Setup, TOOL_TIMEOUT_SECONDS } from "../external/driver.ts";
import { codePaths, hiddenPaths } from "../external/setup.ts";
import type { Config } from "./protocol.ts";

const PROFILE = "roost";
/** The first two read all but the secret stores, and the others use the owner's logins or notes. */
const NOT_FOR_MEMBERS = ["shell_tool", "view_image", "apps", "plugins", "memories"];
const ON_ATTACHMENTS = `Commands cannot open the files that the user attaches: use the tool "read" of that server.`;

/** What a thread is started or resumed with. `own` is the user's configuration. */
export function threadSettings(setup: Setup, { config: own }: Config): object {
  const { workspace, rules, mcp } = setup;
  // MCP servers and apps run outside the sandbox, with the owner's logins.
  const servers: Record<string, object> = Object.fromEntries(
    rules.isMember ? Object.keys(own.mcp_servers ?? {}).map((name) => [name, { enabled: false }]) : [],
  );
  if (mcp) {
    servers[MCP_NAME] = {
      url: mcp.url,
      http_headers: mcp.headers,
      required: true,
      tool_timeout_sec: TOOL_TIMEOUT_SECONDS,
      default_tools_approval_mode: "approve",
    };
  }
  const common = {
    cwd: workspace,
    model: setup.model,
    developerInstructions: mcp && INSTRUCTIONS,
    approvalsReviewer: "user",
  };
  if (rules.access === "full") {
    return { ...common, approvalPolicy: "never", sandbox: "danger-full-access", config: { mcp_servers: servers } };
  }
  const config = {
    mcp_servers: servers,
    permissions: { [PROFILE]: profile(setup) },
    default_permissions: PROFILE,
    // With paths denied, no command leaves the sandbox. This lets one ask for the network instead.
    "features.exec_permission_approvals": true,
    // Start-up files would export the keys again.
    ...(!setup.isRemote && { allow_login_shell: false, "features.shell_snapshot": false }),
    "shell_environment_policy.exclude": [...(own.shell_environment_policy?.exclude ?? []), ...setup.secretVariables],
    ...(rules.isMember && Object.fromEntries(NOT_FOR_MEMBERS.map((name) => [`features.${name}`, false]))),
  };
  return {
    ...common,
    developerInstructions: mcp && `${INSTRUCTIONS} ${ON_ATTACHMENTS}`,
    approvalPolicy: rules.isMember ? "never" : "on-request",
    permissions: PROFILE,
    config,
  };
}

/** The modes `read-only` and `workspace-write` let commands read anything, so they are extended with what is denied. */
function profile(setup: Setup): object {
  const { rules, isRemote } = setup;
  const isReadOnly = rules.access === "read-only";
  const filesystem = Object.fromEntries([
    ...(isReadOnly ? [] : rules.folders.map((folder) => [folder, "write"])),
    ...(isReadOnly ? [] : codePaths(setup).map((path) => [path, "read"])),
    // The sandbox fails to start when it must cover two paths in a folder that does not exist.
    ...hiddenPaths(setup).flatMap((path) => (isRemote || existsSync(dirname(path)) ? [[path, "deny"]] : [])),
  ]);
  return { extends: isReadOnly ? ":read-only" : ":workspace", filesystem };
}
