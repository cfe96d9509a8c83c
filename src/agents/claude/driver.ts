import { randomUUID } from "node:crypto";
import { ACCESS_LEVELS } from "../../core/access.ts";
import { messageOf } from "../../core/errors.ts";
import { type Deferred, deferred } from "../../core/waiting.ts";
import {
  type Connection,
  type Driver,
  type Host,
  INSTRUCTIONS,
  MCP_NAME,
  type Prompt,
  SessionGone,
  type Setup,
  TOOL_TIMEOUT_SECONDS,
} from "../external/driver.ts";
import { translator } from "./events.ts";
import { HOOKS, openGate } from "./gate.ts";
import { Applied, Initialized, Message, Request } from "./protocol.ts";
import { hasSandbox, isSandboxTight, sandboxSettings } from "./sandbox.ts";
import { readSessions } from "./sessions.ts";

export function claudeDriver(command: string, env: NodeJS.ProcessEnv): Driver {
  return {
    title: "Claude Code",
    command: [command],
    confinesAt: ACCESS_LEVELS,
    gatesEveryCall: true,
    async connect(host): Promise<Connection> {
      const { rules, isRemote } = host.setup;
      // Its sandbox lets commands read all but the secret stores, so a member is given no commands at all.
      return connect(host, rules.access !== "full" && !rules.isMember && !isRemote && (await hasSandbox(env)));
    },
    readSessions,
    resumeArgs: (handle): string[] => ["--resume", handle],
  };
}

function argumentsFor(setup: Setup, usesSandbox: boolean): string[] {
  const { rules, model, handle, mcp } = setup;
  const settings = {
    useAutoModeDuringPlan: false,
    ...(usesSandbox && { sandbox: sandboxSettings(setup) }),
    ...(rules.isMember && { autoMemoryEnabled: false }),
  };
  return [
    ...["-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages"],
    "--permission-prompt-tool=stdio",
    // At `full` the gate allows everything. `bypassPermissions` would do the same, but Claude refuses it to root.
    `--permission-mode=${rules.access === "read-only" ? "plan" : "acceptEdits"}`,
    `--settings=${JSON.stringify(settings)}`,
    // Claude searches with its shell unless these are named, and the shell may be refused.
    ...(rules.access === "full" ? [] : ["--allowedTools=Glob,Grep"]),
    ...(rules.isMember ? ["--strict-mcp-config"] : []),
    ...(mcp ? [`--append-system-prompt=${INSTRUCTIONS}`] : []),
    ...(model ? [`--model=${model}`] : []),
    ...(handle ? [`--resume=${handle}`] : []),
  ];
}

async function connect(host: Host, usesSandbox: boolean): Promise<Connection> {
  const { setup } = host;
  const translate = translator(host);
  const gate = openGate(
    host,
    async () => usesSandbox && isSandboxTight(await control({ subtype: "get_settings" }), setup),
  );
  /** A steer may be answered in a turn of its own, so Roost's turn lasts until none of these is left. */
  const unanswered = new Set<string>();
  let turn: Deferred | undefined;
  let backgroundTasks = 0;
  let isWorking = false;

  const program = await host.start(argumentsFor(setup, usesSandbox), (line) => {
    const message = Message.safeParse(line).data;
    if (!message) return;
    translate(message);
    if (message.type === "control_request") void answer(message.request_id, message.request);
    else if (message.type === "control_response") {
      const { request_id, response, error } = message.response;
      program.reply(request_id, response, error === undefined ? undefined : new Error(error));
    } else if (message.type === "system") {
      if (message.subtype === "init") isWorking = true;
      if (message.tasks) backgroundTasks = message.tasks.filter(({ ambient }) => !ambient).length;
    } else if (message.type === "result") finish(message);
  });

  function control(request: object): Promise<unknown> {
    return program.call((request_id) => ({ type: "control_request", request_id, request }));
  }

  async function answer(request_id: string, request: unknown): Promise<void> {
    const reply = await Request.parseAsync(request)
      .then(gate)
      .then(
        (response) => ({ subtype: "success", response }),
        (error) => ({ subtype: "error", error: messageOf(error) }),
      );
    program.send({ type: "control_response", response: { request_id, ...reply } });
  }

  function finish(result: Extract<Message, { type: "result" }>): void {
    isWorking = false;
    host.settle();
    const answered = result.user_message_uuids ?? (result.origin ? [] : [...unanswered]);
    for (const uuid of answered) unanswered.delete(uuid);
    // A failure at the API has the subtype "success", so only this flag tells.
    if (result.is_error && answered.length > 0) turn?.reject(new Error(result.result || result.errors.join("\n")));
    if (unanswered.size === 0) turn?.resolve();
  }

  function say({ text, pictures }: Prompt, isLiteral: boolean): void {
    const images = pictures.map(({ mimeType, data }) => ({
      type: "image",
      source: { type: "base64", media_type: mimeType, data },
    }));
    const message = { role: "user", content: [...images, ...(text ? [{ type: "text", text }] : [])] };
    const uuid = randomUUID();
    unanswered.add(uuid);
    program.send({ type: "user", uuid, message, client_composed: isLiteral || undefined });
  }

  function begin(prompt: Prompt, isLiteral: boolean): Promise<void> {
    turn = deferred();
    say(prompt, isLiteral);
    return program.until(turn.promise);
  }

  /** Claude reads the file in `@path`, and runs `/command`, without a tool call that the gate would see. */
  const mustBeLiteral = ({ text }: Prompt): boolean => setup.rules.access !== "full" && /^\s*\/|@/.test(text);

  const initialized = await control({ subtype: "initialize", hooks: HOOKS }).catch((error) => {
    throw messageOf(error).includes("No conversation found") ? new SessionGone() : error;
  });
  if (setup.mcp) {
    const server = { type: "http", ...setup.mcp, alwaysLoad: true, timeout: TOOL_TIMEOUT_SECONDS * 1000 };
    await control({ subtype: "mcp_set_servers", servers: { [MCP_NAME]: server } });
  }

  return {
    prompt: (prompt): Promise<void> => begin(prompt, mustBeLiteral(prompt)),
    async steer(prompt): Promise<boolean> {
      if (unanswered.size === 0) return false;
      say(prompt, mustBeLiteral(prompt));
      return true;
    },
    interrupt: (): Promise<unknown> => control({ subtype: "interrupt" }),
    models: async (): Promise<string[]> => Initialized.parse(initialized).models.map(({ value }) => value),
    defaultModel: async (): Promise<string> => Applied.parse(await control({ subtype: "get_settings" })).applied.model,
    compact: (): Promise<void> => begin({ text: "/compact", pictures: [] }, false),
    hasBackgroundWork: (): boolean => isWorking || backgroundTasks > 0,
  };
}
