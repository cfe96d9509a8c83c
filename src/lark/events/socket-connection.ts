import { type EventDispatcher, type HttpInstance, LoggerLevel, WSClient } from "@larksuiteoapi/node-sdk";
import { oneLine } from "../../core/text.ts";
import { openAgent } from "../../net/http.ts";
import type { Endpoint } from "./socket-endpoint.ts";

/** The SDK is handed its endpoint, so it never sees the real ones. It only checks their form. */
const NO_CREDENTIALS = { appId: "cli_0000000000000000", appSecret: "unused" };
/** The SDK says this of an empty pong, which Feishu may send. It counts the pong all the same. */
const EMPTY_PONG = "invalid pong payload";

export interface ConnectionOptions {
  /** For the handshake, and for the answer to each ping. */
  timeoutMs: number;
  onOpen(): void;
  /** The event is acknowledged when this resolves. If it rejects, Feishu is told to deliver it again. */
  onEvent(event: unknown): Promise<object | undefined>;
  /** A frame could not be read, or an acknowledgement not sent. */
  onTrouble(problem: string): void;
  signal: AbortSignal;
}

/**
 * Holds one connection to its end, and says why it ended. The SDK does the framing and the pings, but is never left
 * to reconnect: it would wait 90 s between attempts, and give up for good when Feishu is busy.
 */
export async function holdConnection({ url, pingSeconds }: Endpoint, options: ConnectionOptions): Promise<string> {
  const { timeoutMs, onOpen, onEvent, onTrouble, signal } = options;
  const agent = await openAgent(new URL(url.replace(/^ws/, "http")));
  if (signal.aborted) return "cancelled";

  let end: (problem: string) => void;
  const ending = new Promise<string>((resolve) => {
    end = resolve;
  });
  let isOpen = false;
  const complain = (...parts: unknown[]): void => {
    const problem = oneLine(parts.flat().join(" ").replace("[ws]", "").replaceAll(url, "the endpoint"));
    if (problem.startsWith(EMPTY_PONG)) return;
    if (isOpen) onTrouble(problem);
    else end(`cannot connect to ${new URL(url).host}: ${problem}`);
  };
  const ignore = (): void => undefined;
  const ClientConfig = { PingInterval: pingSeconds, ReconnectCount: 0, ReconnectInterval: 60, ReconnectNonce: 60 };
  const client = new WSClient({
    ...NO_CREDENTIALS,
    agent,
    httpInstance: { request: async () => ({ code: 0, data: { URL: url, ClientConfig } }) } as unknown as HttpInstance,
    logger: { error: complain, warn: complain, info: ignore, debug: ignore, trace: ignore },
    loggerLevel: LoggerLevel.warn,
    handshakeTimeoutMs: timeoutMs,
    // Each ping restarts the SDK's wait for an answer, so a wait as long as the interval would never end.
    wsConfig: { pingTimeout: Math.min(timeoutMs / 1000, pingSeconds * 0.9) },
    onReady(): void {
      isOpen = true;
      onOpen();
    },
    onReconnecting: (): void => end("the connection to Feishu dropped"),
  });
  const cancel = (): void => end("cancelled");
  signal.addEventListener("abort", cancel);
  await client.start({ eventDispatcher: { invoke: onEvent } as unknown as EventDispatcher });

  const problem = await ending;
  signal.removeEventListener("abort", cancel);
  client.close({ force: true });
  return problem;
}
