import { once } from "node:events";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Profile } from "../config/profile.ts";
import { codeOf, SetupError } from "../core/errors.ts";
import type { Status } from "../core/status.ts";

const SOCKET_NAME = "control.sock";
const ANSWER_TIMEOUT_MS = 5000;

export type ControlRequest = "status" | "stop" | "jobs";

/**
 * A client writes one request and gets the status back. After `stop` the connection stays open until the process is
 * gone, so that the client can wait for that. After `terminal` it is handed to `attach`. Only the holder of the
 * profile's lock may call this.
 */
export async function serveControl(
  profile: Profile,
  status: () => Status,
  hear: (request: ControlRequest) => void,
  attach: (socket: Socket) => Promise<void>,
): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.unref().on("error", () => socket.destroy());
    socket.once("data", (request) => {
      if (request.toString() === "terminal")
        return void (status().stopping ? socket.end() : attach(socket).catch(() => socket.destroy()));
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
  if (process.platform !== "win32") chmodSync(join(profile.folder, SOCKET_NAME), 0o600);
  return server;
}

/** Resolves to nothing if no resident is running. */
export async function askResident(profile: Profile, request: ControlRequest): Promise<Status | undefined> {
  const socket = dialResident(profile, request);
  if (!socket) return undefined;
  try {
    const reply = await text(socket);
    return reply ? JSON.parse(reply) : undefined;
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED", "ECONNRESET"].includes(String(codeOf(error)))) return undefined;
    throw error;
  }
}

/** A resident that stays silent ends the connection with a `SetupError`, unless it has been asked to stop. */
export function dialResident(profile: Profile, request: ControlRequest | "terminal"): Socket | undefined {
  if (!existsSync(profile.folder)) return undefined;
  const socket: Socket = atSocket(profile, (address) => connect(address));
  if (request !== "stop") {
    socket.setTimeout(ANSWER_TIMEOUT_MS, () =>
      socket.destroy(new SetupError("Roost is running but does not answer. See `roost logs`.")),
    );
  }
  socket.write(request);
  return socket;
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
