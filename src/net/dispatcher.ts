import type { Dispatcher } from "undici";

/** A proxy cannot reach a model server on this machine. */
const LOOPBACK = "localhost,127.0.0.1,::1,[::1]";

let shared: Promise<Dispatcher> | undefined;

/** Keeps connections to Feishu and the models open, and honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY. */
export function httpDispatcher(): Promise<Dispatcher> {
  shared ??= import("undici").then(({ default: { EnvHttpProxyAgent } }) => {
    const exempt = process.env.no_proxy ?? process.env.NO_PROXY ?? "";
    const noProxy = exempt === "*" ? exempt : `${exempt},${LOOPBACK}`;
    // Each caller has a deadline of its own.
    return new EnvHttpProxyAgent({ noProxy, keepAliveTimeout: 30_000, headersTimeout: 0, bodyTimeout: 0 });
  });
  return shared;
}
