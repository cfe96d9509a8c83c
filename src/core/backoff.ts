export interface Backoff {
  firstMs: number;
  maxMs: number;
}

/** The wait after a number of failures in a row. `jitter`, from 0 to 1, takes off up to half. */
export function backoffMs(failures: number, { firstMs, maxMs }: Backoff, jitter: number): number {
  return Math.round(Math.min(maxMs, firstMs * 2 ** (failures - 1)) * (1 - jitter / 2));
}
