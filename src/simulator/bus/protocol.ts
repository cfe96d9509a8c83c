/** Where the stand-in reaches its bus: GET for the status, POST to attach a consumer, DELETE to stop it. */
export const BUS_PATH = "/stand-in/bus";

export interface BusStatus {
  pid: number;
  consumerPids: number[];
}

export interface PlatformEvent<Body = unknown> {
  header: { event_id: string; event_type: string; create_time: string };
  event: Body;
}

/** One line of what an attached consumer reads. */
export type BusLine =
  | { type: "attached"; startedPid?: number }
  | { type: "rejected"; reason: string }
  | { type: "source"; state: string }
  | { type: "event"; sequence: number; event: PlatformEvent };
