import { packagePath } from "../../config/package.ts";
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
  TOOL_TIMEOUT_SECONDS,
} from "../external/driver.ts";
import { answerDialog } from "./dialogs.ts";
import { translator } from "./events.ts";
import { Accepted, Message, Models, State } from "./protocol.ts";
import { readSessions } from "./sessions.ts";
import { MCP_VARIABLE } from "./signals.ts";

/** Pi has no sandbox. Where its shell would only be refused, it gets these to look around with. */
const SEARCH_TOOLS = ["read", "grep", "find", "ls", `mcp__${MCP_NAME}__*`];

export function piDriver(command: string): Driver {
  return {
    title: "Pi",
    command: [command],
    confinesAt: ACCESS_LEVELS,
    gatesEveryCall: true,
    connect,
    readSessions,
    resumeArgs: (handle): string[] => ["--session", handle],
  };
}

async function connect(host: Host): Promise<Connection> {
  const { model, handle, mcp, rules } = host.setup;
  const isReadOnly = rules.access === "read-only";
  const hasShell = rules.access === "full" || (!isReadOnly && !rules.isMember);
  const args = [
    ...["--mode", "rpc", "--extension", await host.provide(packagePath("dist/pi-extension.js"))],
    ...(hasShell ? [] : ["--tools", [...SEARCH_TOOLS, ...(isReadOnly ? [] : ["write", "edit"])].join(",")]),
    ...(mcp ? ["--append-system-prompt", INSTRUCTIONS] : []),
    ...(model ? ["--model", model] : []),
    ...(handle ? ["--session", handle] : []),
  ];
  const servers = mcp ? { [MCP_NAME]: { ...mcp, exposure: "direct", timeout: TOOL_TIMEOUT_SECONDS } } : {};
  const translate = translator(host);
  let turn: Deferred | undefined;
  let failure: string | undefined;
  let isWorking = false;

  const program = await host.start(
    args,
    (line) => {
      const message = Message.safeParse(line).data;
      if (message) receive(message);
    },
    { [MCP_VARIABLE]: JSON.stringify(servers) },
  );
  const call = (type: string, fields?: object): Promise<unknown> => program.call((id) => ({ id, type, ...fields }));

  function receive(message: Message): void {
    translate(message);
    switch (message.type) {
      case "response":
        program.reply(message.id, message.data, message.error === undefined ? undefined : new Error(message.error));
        break;
      case "extension_ui_request":
        void answerDialog(host, message)
          .catch(() => ({ cancelled: true }))
          .then((answer) => program.send({ type: "extension_ui_response", id: message.id, ...answer }));
        break;
      case "agent_start":
        isWorking = true;
        break;
      case "message_end": {
        const { stopReason, errorMessage } = message.message;
        failure = stopReason === "error" || stopReason === "aborted" ? (errorMessage ?? stopReason) : undefined;
        break;
      }
      case "agent_settled":
        isWorking = false;
        host.settle();
        if (failure) turn?.reject(new Error(failure));
        else turn?.resolve();
    }
  }

  /** Joins the run if there is one, and otherwise starts one. */
  async function say({ text, pictures }: Prompt): Promise<string> {
    // Pi runs a message that begins with a slash as a command, which no tool call announces.
    const message = rules.access !== "full" && text.startsWith("/") ? ` ${text}` : text;
    const images = pictures.map((picture) => ({ type: "image", ...picture }));
    return Accepted.parse(await call("prompt", { message, images, streamingBehavior: "steer" })).disposition;
  }

  const state = State.parse(
    await call("get_state").catch((error) => {
      throw messageOf(error).includes("No session found") ? new SessionGone() : error;
    }),
  );

  return {
    async prompt(prompt): Promise<void> {
      turn = deferred();
      if ((await say(prompt)) === "handled") return;
      host.remember(state.sessionId);
      await program.until(turn.promise);
    },
    async steer(prompt): Promise<boolean> {
      if (!isWorking) return false;
      if ((await say(prompt)) === "started") {
        // The run ended while the message was on its way.
        turn = deferred();
        await program.until(turn.promise);
      }
      return true;
    },
    interrupt: (): Promise<unknown> => call("clear_queue").then(() => call("abort")),
    models: async (): Promise<string[]> => Models.parse(await call("get_available_models")).models,
    defaultModel: async (): Promise<string | undefined> => state.model ?? undefined,
    compact: async (): Promise<void> => void (await call("compact")),
    hasBackgroundWork: (): boolean => isWorking,
  };
}
