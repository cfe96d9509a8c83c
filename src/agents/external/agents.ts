import type { Agent } from "../../core/run.ts";
import { acpDriver } from "../acp/driver.ts";
import { claudeDriver } from "../claude/driver.ts";
import { codexDriver } from "../codex/driver.ts";
import { serveTools, type ToolServer } from "../mcp/server.ts";
import { piDriver } from "../pi/driver.ts";
import { CodingAgent } from "./agent.ts";
import type { Driver } from "./driver.ts";
import type { CodingAgentOptions } from "./options.ts";
import { Pool } from "./pool.ts";
import { agentEnvironment } from "./setup.ts";
import type { Worker } from "./worker.ts";

export interface CodingAgents {
  get(name: string): Agent | undefined;
  /** Stops a session's process between turns, and says whether that ended any background work. */
  release(session: string): Promise<boolean>;
  stopAll(): Promise<void>;
}

/** Starts nothing until an agent is used. */
export function openCodingAgents(given: CodingAgentOptions): CodingAgents {
  const options = { ...given, env: agentEnvironment(given.env, given.ownSecrets) };
  const drivers: [string, Driver][] = [
    ["claude", claudeDriver(options.commands.claude, options.env)],
    ["codex", codexDriver(options.commands.codex)],
    ["pi", piDriver(options.commands.pi)],
    ...Object.entries(options.acp).map(([name, program]): [string, Driver] => [name, acpDriver(name, program)]),
  ];
  const pool = new Pool<Worker>(options.maxProcesses, options.idleMs);
  let server: Promise<ToolServer> | undefined;
  const shared = { options, pool, toolServer: (): Promise<ToolServer> => (server ??= serveTools(options.log)) };
  const agents = new Map(drivers.map(([name, driver]) => [name, new CodingAgent(name, driver, shared)]));

  return {
    get: (name): Agent | undefined => agents.get(name),
    release: (session): Promise<boolean> => pool.dropIdle(session),
    async stopAll(): Promise<void> {
      await pool.close();
      (await server)?.close();
    },
  };
}
