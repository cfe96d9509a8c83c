import type { FailureKind } from "../core/channel.ts";

const TOKEN_REJECTED = [99991661, 99991663, 99991665, 99991671];
const STREAMING_OFF = [200850, 300309];

const CODES: Record<FailureKind, number[]> = {
  transient: [1500, 2200, 5000, 200810, 230049, 230101, 300120, 1069301, 1069399, ...TOKEN_REJECTED],
  "rate-limited": [429, 11232, 11233, 230020, 99991400],
  quota: [99991403],
  setup: [10003, 10014, 10015, 230006, 99991401, 99991543, 99991662, 99991672, 99991673, 99991679],
  content: [230001, 230017, 230025, 230055, 230099, 234006, 234010, 234011, 234039],
  audit: [230022, 230028, 1069306],
  "parent-gone": [230011, 230019, 230050, 230054, 230071, 230072, 230110, 230111, 1069304, 1069305, 1069307, 99992354],
  unreachable: [230002, 230013, 230018, 230027, 230029, 230034, 230035, 230053, 230073, 231203, 232009, 1069303],
};

/** An unknown refusal counts as one of the content: stepping down then ends, in delivery or in a report. */
export function kindOfCode(code: number): FailureKind {
  if (code === 408 || (code >= 500 && code < 600)) return "transient";
  const kinds = Object.keys(CODES) as FailureKind[];
  return kinds.find((kind) => CODES[kind].includes(code)) ?? "content";
}

export function isTokenRejection(code: number = 0): boolean {
  return TOKEN_REJECTED.includes(code);
}

export function isStreamingOff(code: number = 0): boolean {
  return STREAMING_OFF.includes(code);
}
