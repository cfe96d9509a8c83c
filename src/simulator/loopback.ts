import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";

export type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

export interface Loopback {
  url: string;
  server: Server;
  close(): Promise<void>;
}

/** Serves HTTP on 127.0.0.1. A handler that throws answers 500. */
export async function serveOnLoopback(handler: Handler, port: number = 0): Promise<Loopback> {
  const server = createServer(async (request, response) => {
    try {
      await handler(request, response);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else response.writeHead(500).end(String(error));
    }
  });
  // The server's own list forgets sockets that were upgraded or tunnelled.
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(port, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    server,
    async close(): Promise<void> {
      for (const socket of sockets) socket.destroy();
      await new Promise((closed) => server.close(closed));
    },
  };
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json; charset=utf-8" }).end(JSON.stringify(body));
}

/** Reads a URL-encoded or multipart body. */
export function parseForm(request: IncomingMessage, body: Buffer): Promise<FormData> {
  return new Response(body, { headers: { "content-type": request.headers["content-type"] ?? "" } }).formData();
}
