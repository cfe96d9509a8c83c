export interface Deferred<Value = void> {
  promise: Promise<Value>;
  resolve(value: Value): void;
  reject(error: unknown): void;
}

/** A promise that is settled from outside, and that nobody has to wait for. */
export function deferred<Value = void>(): Deferred<Value> {
  const settlers = {} as Omit<Deferred<Value>, "promise">;
  const promise = new Promise<Value>((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  promise.catch(() => undefined);
  return { promise, ...settlers };
}

/** Waits for `work`, but no longer than until `signal`. */
export async function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  const aborted = deferred<never>();
  const abort = (): void => aborted.reject(signal.reason);
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  try {
    return await Promise.race([work, aborted.promise]);
  } finally {
    signal.removeEventListener("abort", abort);
  }
}
