import { createHash } from "node:crypto";
import { code } from "../core/markdown.ts";
import type { Agent, AgentSession, Placement } from "../core/run.ts";
import { Trouble } from "../core/words.ts";
import type { CodingAgents } from "./external/agents.ts";
import type { CodingAgentOptions } from "./external/options.ts";

/** Every agent, by name. The coding agents' drivers are loaded when the first is used. */
export class Roster {
  readonly names: string[];
  #loading: Promise<CodingAgents> | undefined;

  /** `builtin` is absent when no chat model is set. */
  constructor(
    private readonly builtin: Agent | undefined,
    private readonly options: CodingAgentOptions,
  ) {
    this.names = [...(builtin ? ["builtin"] : []), ...Object.keys(options.commands), ...Object.keys(options.acp)];
  }

  get(name: string): Agent {
    if (!this.names.includes(name)) throw noSuchAgent(name, this.names);
    if (name === "builtin" && this.builtin) return this.builtin;
    return {
      seesPictures: true,
      run: async (request, emit): Promise<void> => (await this.#coding(name)).run(inFolder(request), emit),
      models: async (place): Promise<string[]> => (await this.#coding(name)).models(inFolder(place)),
      compact: async (place): Promise<boolean> => (await this.#coding(name)).compact(inFolder(place)),
      listSessions: async (place): Promise<AgentSession[]> =>
        (await (await this.#coding(name)).listSessions?.(inFolder(place))) ?? [],
    };
  }

  /** The shell command that goes on with the session at the desk. */
  async resumeCommand(name: string, place: Placement): Promise<string | undefined> {
    return name === "builtin" ? undefined : (await this.#coding(name)).resumeCommand?.(inFolder(place));
  }

  /** From now on the session continues one of the agent's own. */
  adopt(name: string, place: Placement, handle: string): void {
    this.options.handles.set(inFolder(place).session, name, handle);
  }

  /** Ends what an agent has left running between turns, and says whether there was anything. */
  async release(place: Placement): Promise<boolean> {
    return (await (await this.#loading)?.release(inFolder(place).session)) ?? false;
  }

  async stopAll(): Promise<void> {
    await (await this.#loading)?.stopAll();
  }

  async #coding(name: string): Promise<Agent> {
    const { onLateOutput } = this.options;
    this.#loading ??= import("./external/agents.ts").then(({ openCodingAgents }) =>
      openCodingAgents({
        ...this.options,
        onLateOutput: (session, text): void => onLateOutput(session.replace(/\.\w+$/, ""), text),
      }),
    );
    return (await this.#loading).get(name) as Agent;
  }
}

/** A coding agent's session belongs to one folder, so each workspace that a session visits has its own. */
function inFolder<Place extends Placement>(place: Place): Place {
  const folder = createHash("sha256")
    .update(JSON.stringify([place.workspace, place.launcher]))
    .digest("hex");
  return { ...place, session: `${place.session}.${folder.slice(0, 12)}` };
}

function noSuchAgent(name: string, names: string[]): Trouble {
  if (name === "builtin")
    return new Trouble({
      en: "The built-in agent needs a model. Set ROOST_MODEL.",
      zh: "内置智能体需要模型，请设置 ROOST_MODEL。",
    });
  const known = names.map((other) => code(other)).join(", ");
  return new Trouble({
    en: `There is no agent ${code(name, 40)}. There are: ${known}.`,
    zh: `没有名为 ${code(name, 40)} 的智能体。可选：${known}。`,
  });
}
