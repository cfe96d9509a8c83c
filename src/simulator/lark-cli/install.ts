import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { packagePath } from "../../config/package.ts";
import { APP } from "../ids.ts";

/** Returns the environment in which Roost finds the stand-in, and the stand-in finds the simulator. */
export async function routeStandIn(simulatorUrl: string, folder: string): Promise<Record<string, string>> {
  return {
    ...(await writeProfile(folder)),
    LARK_CLI: packagePath("dist", "stand-in", "lark-cli.cjs"),
    LARKSUITE_CLI_PROXY_ADDRESS: simulatorUrl,
  };
}

/** Writes a lark-cli profile for the simulated app. The real program and the stand-in read the same file. */
export async function writeProfile(folder: string): Promise<Record<string, string>> {
  await mkdir(folder, { recursive: true });
  const config = { apps: [{ appId: APP.id, appSecret: APP.secret, brand: "feishu", users: [] }] };
  await writeFile(join(folder, "config.json"), JSON.stringify(config), { mode: 0o600 });
  return { LARKSUITE_CLI_CONFIG_DIR: folder };
}
