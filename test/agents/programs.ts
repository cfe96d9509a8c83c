import { join } from "node:path";
import { anthropic } from "../../src/simulator/model/anthropic.ts";
import { responses } from "../../src/simulator/model/responses.ts";
import { serveDialect } from "../../src/simulator/model/scripted.ts";
import { serveModel } from "../../src/simulator/model/server.ts";
import { put } from "../support/files.ts";

const each = (names, value) => Object.fromEntries(names.map((name) => [name, value]));

/**
 * For each real program: how to make it talk to nothing but the scripted model, and its names for the same tool calls.
 * `configure` returns its environment. With `allowsAll`, the user's own settings allow everything.
 */
export const REAL = {
  claude: {
    serve: (script) => serveDialect(anthropic, script),
    otherModel: "claude-haiku-4-5",
    configure(home, url, allowsAll) {
      const allow = ["Bash", "Read", "Edit", "Write", "Read(//**)"];
      const settings = { permissions: { defaultMode: "bypassPermissions", allow }, sandbox: { enabled: false } };
      put(join(home, ".claude/settings.json"), JSON.stringify(allowsAll ? settings : {}));
      const quiet = ["DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"];
      const offline = ["NONESSENTIAL_TRAFFIC", "OFFICIAL_MARKETPLACE_AUTOINSTALL"];
      return {
        ...each([...quiet, ...offline.map((name) => `CLAUDE_CODE_DISABLE_${name}`)], "1"),
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "dummy-agent-key",
        CLAUDE_CODE_MAX_RETRIES: "0",
        CLAUDE_CODE_TMPDIR: join(home, "../tmp"),
      };
    },
    shell: (command) => ["Bash", { command }],
    unsandboxed: (command) => ["Bash", { command, dangerouslyDisableSandbox: true }],
    read: (file_path) => ["Read", { file_path }],
    write: (file_path, content) => ["Write", { file_path, content }],
    roost: (name, args) => [`mcp__roost__${name}`, args],
  },

  codex: {
    serve: (script) => serveDialect(responses, script),
    otherModel: "gpt-5.4",
    configure(home, url, allowsAll) {
      const off = [
        "plugins",
        "remote_plugin",
        "apps",
        "daemon_auto_start",
        "daemon_updates",
        "api_key_model_discovery",
      ];
      put(
        join(home, ".codex/config.toml"),
        `model = "gpt-5.5"
        model_provider = "scripted"
        check_for_update_on_startup = false
        web_search = "disabled"
        ${allowsAll ? 'approval_policy = "never"\nsandbox_mode = "danger-full-access"' : ""}
        analytics.enabled = false
        feedback.enabled = false
        [model_providers.scripted]
        name = "scripted"
        base_url = "${url}/v1"
        wire_api = "responses"
        env_key = "SCRIPTED_KEY"
        request_max_retries = 0
        stream_max_retries = 0
        [features]
        ${off.map((name) => `${name} = false`).join("\n")}`,
      );
      const rules = ["cat", "sh", "touch", "lark-cli"].map(
        (name) => `prefix_rule(pattern=["${name}"], decision="allow")`,
      );
      if (allowsAll) put(join(home, ".codex/rules/default.rules"), rules.join("\n"));
      return { SCRIPTED_KEY: "dummy-agent-key" };
    },
    shell: (cmd) => ["exec_command", { cmd, login: false }],
    unsandboxed: (cmd) => [
      "exec_command",
      { cmd, login: false, sandbox_permissions: "require_escalated", justification: "It is needed." },
    ],
    read: (path) => ["exec_command", { cmd: `cat ${path}`, login: false }],
    write: (path, text) => [
      "apply_patch",
      { input: `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch` },
    ],
    roost: (name, args) => [`mcp__roost.${name}`, args],
  },

  pi: {
    serve: serveModel,
    otherModel: "scripted/two",
    configure(home, url) {
      const models = ["one", "two"].map((id) => ({ id, input: ["text", "image"] }));
      const scripted = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "dummy", models };
      put(join(home, ".pi/agent/models.json"), JSON.stringify({ providers: { scripted } }));
      const settings = { defaultProvider: "scripted", defaultModel: "one", retry: { enabled: false } };
      put(join(home, ".pi/agent/settings.json"), JSON.stringify({ ...settings, compaction: { keepRecentTokens: 1 } }));
      return { PI_OFFLINE: "1" };
    },
    shell: (command) => ["bash", { command }],
    unsandboxed: (command) => ["bash", { command }],
    read: (path) => ["read", { path }],
    write: (path, content) => ["write", { path, content }],
    roost: (name, args) => [`mcp__roost__${name}`, args],
  },

  opencode: {
    serve: serveModel,
    otherModel: "scripted/two",
    configure(home, url) {
      const models = each(["one", "two"], { modalities: { input: ["text", "image"], output: ["text"] } });
      const scripted = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1`, apiKey: "dummy" }, models };
      const config = {
        provider: { scripted },
        enabled_providers: ["scripted"],
        model: "scripted/one",
        share: "disabled",
        agent: { title: { disable: true } },
      };
      put(join(home, ".config/opencode/opencode.json"), JSON.stringify(config));
      const off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map(
        (name) => `OPENCODE_DISABLE_${name}`,
      );
      // It would install a package of its own in the background.
      return { ...each(off, "1"), OPENCODE_PURE: "1", npm_config_offline: "true", npm_config_registry: url };
    },
    shell: (command) => ["bash", { command, description: "A command" }],
    unsandboxed: (command) => ["bash", { command, description: "A command" }],
    read: (filePath) => ["read", { filePath }],
    write: (filePath, content) => ["write", { filePath, content }],
    roost: (name, args) => [`roost_${name}`, args],
  },
};

export const BUILTIN = {
  serve: serveModel,
  otherModel: "two",
  configure: () => ({}),
  shell: (command) => ["bash", { command }],
  unsandboxed: (command) => ["bash", { command, unsandboxed: true }],
  read: (path) => ["read", { path }],
  roost: (name, args) => [name, args],
};
