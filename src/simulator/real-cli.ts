import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { createServer } from "node:tls";
import { generate } from "selfsigned";
import { writeProfile } from "./lark-cli/install.ts";
import type { Simulator } from "./simulator.ts";

const HOSTS = ["open.feishu.cn", "accounts.feishu.cn"];

/**
 * Returns the environment in which a real lark-cli talks to the simulator. Its hosts are fixed, so the simulator
 * becomes its proxy and ends TLS for those names. Every other host is refused.
 */
export async function routeRealCli(simulator: Simulator, folder: string): Promise<Record<string, string>> {
  const { cert, private: key } = await generate([{ name: "commonName", value: "Roost simulator" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames: HOSTS.map((value) => ({ type: 2, value })) },
    ],
  });
  await mkdir(folder, { recursive: true });
  const caPath = join(folder, "simulator.pem");
  await writeFile(caPath, cert, { mode: 0o600 });

  const { server, url } = simulator.loopback;
  const tls = createServer({ cert, key }, (socket) => server.emit("connection", socket));
  server.on("connect", (request, socket: Duplex) => {
    socket.on("error", () => socket.destroy());
    if (!HOSTS.some((host) => request.url === `${host}:443`)) return void socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    tls.emit("connection", socket);
  });

  return {
    ...(await writeProfile(folder)),
    LARKSUITE_CLI_PROXY_ENABLE: "true",
    LARKSUITE_CLI_PROXY_ADDRESS: url,
    LARKSUITE_CLI_CA_PATH: caPath,
    LARKSUITE_CLI_REMOTE_META: "off",
    LARKSUITE_CLI_NO_UPDATE_NOTIFIER: "1",
    LARKSUITE_CLI_NO_SKILLS_NOTIFIER: "1",
  };
}
