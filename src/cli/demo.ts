import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadSettings } from "../config/load.ts";
import { resolveModels } from "../config/models.ts";
import { findProfile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import { SetupError } from "../core/errors.ts";
import { serveChatPage } from "../simulator/demo/chat-server.ts";
import { demoScript } from "../simulator/demo/script.ts";
import { routeStandIn } from "../simulator/lark-cli/install.ts";
import { serveModel } from "../simulator/model/server.ts";
import { Simulator } from "../simulator/simulator.ts";
import { launchResident } from "./launch.ts";

/** The demo must not touch the user's real state, workspace or Feishu app. */
const NOT_INHERITED = /^(ROOST_|FEISHU_|OPENAI_|LARK)/;

export async function demo({ port = "0" }: { port?: string }): Promise<never> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw new SetupError("--port must be a number up to 65535.");
  const settings = loadSettings(findProfile(process.env).config, process.env);
  const models = await modelSettings(settings);
  const simulator = await Simulator.start();
  const page = await serveChatPage(simulator, settings.model.name, Number(port));

  const folder = await mkdtemp(join(tmpdir(), "roost-demo-"));
  try {
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name))),
      ...(await routeStandIn(simulator.loopback.url, join(folder, "lark-cli"))),
      ROOST_HOME: join(folder, "state"),
    };
    const profile = findProfile(env);
    const config = {
      ...models,
      workspace: join(folder, "workspace"),
      language: settings.language ?? "en",
      drainSeconds: 0,
    };
    await mkdir(profile.folder, { recursive: true });
    await writeFile(profile.config, JSON.stringify(config), { mode: 0o600 });

    const { child } = await launchResident({ env });
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill());
    console.log(
      `Open ${page}\nFeishu is simulated, and the model is ${settings.model.name ?? "scripted"}. Press Ctrl+C to stop.`,
    );
    await once(child, "exit");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  process.exit(0);
}

async function modelSettings(settings: Settings): Promise<object> {
  if (settings.model.name) {
    resolveModels({ ...settings, agent: "builtin" });
    return { model: settings.model, vision: settings.vision, image: settings.image };
  }
  const { url } = await serveModel(demoScript);
  return {
    model: { name: "scripted-chat", baseUrl: `${url}/v1`, apiKey: "none" },
    vision: { name: "scripted-vision" },
    image: { name: "scripted-image" },
  };
}
