import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Profile } from "../config/profile.ts";
import { codeOf, SetupError } from "../core/errors.ts";
import type { Status } from "../core/status.ts";

const SOCKET_NAME = "control.sock";
const STATUS_TIMEOUT_MS = 5000;

export type ControlRequest = "status" | "stop" | "jobs";

/**
 * A client writes one request and gets the status back. After `stop` the connection stays open until the process is
 * gone, so that the client can wait for that. Only the holder of the profile's lock may call this.
 */
export async function serveControl(
  profile: Profile,
  status: () => Status,
  hear: (request: ControlRequest) => void,
): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.unref().on("error", () => socket.destroy());
    socket.once("data", (request) => {
      socket.write(JSON.stringify(status()));
      hear(request.toString() as ControlRequest);
      if (request.toString() !== "stop") socket.end();
    });
  });
  rmSync(join(profile.folder, SOCKET_NAME), { force: true });
  await once(
    atSocket(profile, (address) => server.listen(address)),
    "listening",
  );
  return server;
}

/** Resolves to nothing if no resident is running. */
export async function askResident(profile: Profile, request: ControlRequest): Promise<Status | undefined> {
  if (!existsSync(profile.folder)) return undefined;
  const socket: Socket = atSocket(profile, (address) => connect(address));
  if (request !== "stop") {
    socket.setTimeout(STATUS_TIMEOUT_MS, () =>
      socket.destroy(new SetupError("Roost is running but does not answer. See `roost logs`.")),
    );
  }
  socket.write(request);
  try {
    const reply = await text(socket);
    return reply ? JSON.parse(reply) : undefined;
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED", "ECONNRESET"].includes(String(codeOf(error)))) return undefined;
    throw error;
  }
}

/** A socket's path may be only about 100 bytes long, so it is named from inside its folder. */
function atSocket<Result>({ folder }: Profile, use: (address: string) => Result): Result {
  if (process.platform === "win32") return use(join("\\\\.\\pipe", folder, SOCKET_NAME));
  const previous = process.cwd();
  process.chdir(folder);
  try {
    return use(SOCKET_NAME);
  } finally {
    process.chdir(previous);
  }
}
