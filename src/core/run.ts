import type { AccessLevel, Person } from "./access.ts";
import type { Asker } from "./ask.ts";
import type { Toolbox } from "./tool.ts";
import type { Words } from "./words.ts";

export type RunEnd = { outcome: "completed" | "stopped" } | { outcome: "failed"; reason: Words };

export interface ToolStep {
  callId: string;
  name: string;
  /** What it works on: a path, a command, an address. */
  subject: string;
  status: "running" | "done" | "failed";
  output?: string;
}

/** One model call's cost. */
export interface Usage {
  model: string;
  inputTokens: number;
  outputTokens: number;
  /** The provider gave no figures. */
  isEstimate?: boolean;
}

/** What every agent reports. A run's last event is always `end`; failure is an ordinary ending. */
export type RunEvent =
  | { type: "text"; delta: string }
  /** Takes back the last `length` characters: they turned out to be reasoning, or their stream broke. */
  | { type: "retract"; length: number }
  | { type: "reasoning"; delta: string }
  | ({ type: "tool" } & ToolStep)
  | ({ type: "usage" } & Usage)
  /** Something that the user must be told along with the answer. */
  | { type: "notice"; notice: Words }
  | ({ type: "end" } & RunEnd);

export interface Input {
  text: string;
  /** Paths of pictures for the agent to look at itself. */
  pictures: string[];
}

/** Messages that the user adds to a running turn. Those that the agent does not take get a turn of their own. */
export interface Steering {
  take(): Promise<Input | undefined>;
  /** For agents that accept input at any moment: `listener` is called when there is something to take. */
  onWaiting(listener: () => void): void;
}

/** What an agent needs to know to work in a session. */
export interface Placement {
  /** Names the history. It is safe as a file name. */
  session: string;
  workspace: string;
  /** The command, such as `ssh host`, that leads to the machine which holds the workspace. */
  launcher?: string[];
  /** This conversation's folder: inside Roost's state, yet readable. */
  attachments: string;
  /** Unset: the agent's own default. */
  model?: string;
  access: AccessLevel;
  signal: AbortSignal;
}

/** What the user's files, skills and memory add to the built-in agent's prompt. */
export interface Briefing {
  /** Takes the place of the built-in opening. */
  system?: string;
  context: string;
}

export interface RunRequest extends Placement {
  briefing?: Briefing;
  /** The same when a turn starts again. */
  turnId: number;
  starter: Person;
  input: Input;
  steering: Steering;
  tools: Toolbox;
  asker: Asker;
  /** Must be called before the first side effect, so that a crash is never followed by a silent repeat. */
  willAct(): void;
}

export interface Agent {
  readonly seesPictures: boolean;
  /** Emits events in order, and resolves after `end`. It does not reject. */
  run(request: RunRequest, emit: (event: RunEvent) => void): Promise<void>;
  /** The models that `/model` offers. */
  models(place: Placement): Promise<string[]>;
  /** Replaces the session's history with a summary, and says whether there was any. */
  compact(place: Placement): Promise<boolean>;
  /** Whether a member's turn can be held to its access level there. Unset: it can. */
  confines?(place: Pick<Placement, "access" | "launcher">): boolean;
  /** The agent's own sessions in the workspace, newest first, wherever they were begun. */
  listSessions?(place: Placement): Promise<AgentSession[]>;
  /** The shell command that goes on with this session at the desk, once it has begun. */
  resumeCommand?(place: Pick<Placement, "session" | "workspace">): string | undefined;
}

export interface AgentSession {
  /** The agent's own name for it. */
  handle: string;
  title: string;
  updatedAt: number;
}

/** A run so far, as a person would be shown it. */
export interface RunView {
  text: string;
  steps: ToolStep[];
  notices: Words[];
  usage?: Usage;
  end?: RunEnd;
}

export const EMPTY_RUN: RunView = { text: "", steps: [], notices: [] };

export function foldRun(view: RunView, event: RunEvent): RunView {
  switch (event.type) {
    case "text":
      return { ...view, text: view.text + event.delta };
    case "retract":
      return { ...view, text: view.text.slice(0, view.text.length - event.length) };
    case "tool": {
      const index = view.steps.findLastIndex(({ callId, status }) => callId === event.callId && status === "running");
      return { ...view, steps: index < 0 ? [...view.steps, event] : view.steps.with(index, event) };
    }
    case "usage":
      return { ...view, usage: added(view.usage, event) };
    case "notice":
      return { ...view, notices: [...view.notices, event.notice] };
    case "end":
      return { ...view, end: event };
    case "reasoning":
      return view;
  }
}

function added(total: Usage | undefined, call: Usage): Usage {
  return {
    model: call.model,
    inputTokens: (total?.inputTokens ?? 0) + call.inputTokens,
    outputTokens: (total?.outputTokens ?? 0) + call.outputTokens,
    isEstimate: total?.isEstimate || call.isEstimate,
  };
}
