import type { Toolbox } from "./tool.ts";

/** Something the user must be told along with the answer. */
export type Notice =
  | { about: "picture-not-fetched" | "picture-not-read"; number: number; reason: string }
  | { about: "no-vision-model" | "pictures-refused" | "tools-refused" | "history-set-aside" | "cut-short" }
  | { about: "step-limit"; steps: number };

export type RunEnd = { outcome: "completed" | "stopped" } | { outcome: "failed"; reason: string };

/** What every agent reports. A run's last event is always `end`; failure is an ordinary ending. */
export type RunEvent =
  | { type: "text"; delta: string }
  /** Takes back the last `length` characters: they turned out to be reasoning, or their stream broke. */
  | { type: "retract"; length: number }
  | { type: "reasoning"; delta: string }
  | { type: "tool"; callId: string; name: string; status: "running" | "done" | "failed" }
  | { type: "notice"; notice: Notice }
  | ({ type: "end" } & RunEnd);

export interface RunRequest {
  conversation: string;
  /** The same when an interrupted turn runs again. */
  turnId: number;
  prompt: string;
  /** Paths of pictures for the agent to look at itself. */
  pictures: string[];
  workspace: string;
  tools: Toolbox;
  signal: AbortSignal;
}

export interface Agent {
  readonly seesPictures: boolean;
  /** Emits events in order, and resolves after `end`. It does not reject. */
  run(request: RunRequest, emit: (event: RunEvent) => void): Promise<void>;
}

/** A run so far, as a person would be shown it. */
export interface RunView {
  text: string;
  notices: Notice[];
  end?: RunEnd;
}

export function foldRun(view: RunView, event: RunEvent): RunView {
  switch (event.type) {
    case "text":
      return { ...view, text: view.text + event.delta };
    case "retract":
      return { ...view, text: view.text.slice(0, view.text.length - event.length) };
    case "notice":
      return { ...view, notices: [...view.notices, event.notice] };
    case "end":
      return { ...view, end: event };
    case "reasoning":
    case "tool":
      return view;
  }
}
