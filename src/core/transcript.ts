export interface ToolCall {
  id: string;
  name: string;
  /** JSON text. */
  args: string;
}

export interface AssistantEntry {
  role: "assistant";
  text: string;
  /** Kept because some providers demand it back. */
  reasoning?: string;
  calls: ToolCall[];
}

/** One message of the built-in agent's history. This is also its stored form. */
export type Entry =
  { role: "user"; text: string; pictures: string[] } | AssistantEntry | { role: "tool"; callId: string; text: string };

export interface PastTurn {
  id: number;
  entries: Entry[];
}

/** What the agent remembers of a session: a summary, then the turns since. */
export interface Transcript {
  summary: string;
  turns: PastTurn[];
}

export interface History {
  load(session: string): Transcript;
  /** Adds the turn, or replaces what was saved of it before. */
  saveTurn(session: string, turn: PastTurn): void;
  /** From now on, `summary` stands in for the earlier summary and the `covered` turns. */
  saveSummary(session: string, summary: string, covered: number[]): void;
}
