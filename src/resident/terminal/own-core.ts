// The resident's parts in a terminal's process. Nothing here listens to Feishu or takes the profile's lock, so a
// resident and other terminals can run alongside.
import { setMaxListeners } from "node:events";
import { LiveSettings } from "../../config/live-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { ChatStatus } from "../../conversation/commands/info.ts";
import { CallError } from "../../core/channel.ts";
import { messageOf, SetupError } from "../../core/errors.ts";
import { pause, SECOND } from "../../core/time.ts";
import { LarkCli } from "../../lark/cli/program.ts";
import { openStore } from "../../store/store.ts";
import { buildLink } from "../link.ts";
import { openLog } from "../log.ts";
import { buildPipeline } from "../pipeline.ts";
import { checkFeishu, checkSetup, defaultLanguage, type Feishu } from "../setup.ts";
import { Attendant } from "./attendant.ts";
import type { Line, Listener } from "./client.ts";

/** What has not gone out to Feishu by then waits in the outbox for a resident. */
const DELIVERY_GRACE_MS = 3 * SECOND;

export async function runOwnCore(env: NodeJS.ProcessEnv, { onNews, onLost }: Listener): Promise<Line> {
  const setup = await checkSetup(env, feishuIfAny);
  const halt = new AbortController();
  const { signal } = halt;
  setMaxListeners(0, signal);
  const onError = (error: unknown): void => {
    if (signal.aborted) return;
    halt.abort();
    onLost(new SetupError(messageOf(error)));
  };

  const { log } = openLog(setup.profile.logs, setup.mask);
  const store = openStore(setup.profile.database, { onFault: onError });
  const settings = new LiveSettings(setup.settings, store.notes, defaultLanguage(setup));
  const link = buildLink(setup, settings, store.notes, log);
  const startedAt = Date.now();
  const status = (): ChatStatus => ({
    connection: { state: "stopped" },
    calls: link.meter.count,
    outbox: { pending: store.outbox.countPending() },
    model: setup.models.chat?.name ?? setup.settings.agent,
    startedAt,
  });
  const around = { store, settings, link, log, signal, hearsFeishu: false };
  const pipeline = buildPipeline(setup, { ...around, status, onError });
  const api = new Attendant({ ...around, setup, pipeline }, onNews);

  async function close(): Promise<void> {
    if (!signal.aborted) await api.leave();
    await pipeline.stopChildren();
    await Promise.race([pipeline.courier.idle(), pause(DELIVERY_GRACE_MS, signal)]);
    if (!signal.aborted) link.meter.save();
    halt.abort();
  }
  return { api, isAttached: false, close };
}

/** The terminal needs only a model. */
function feishuIfAny(settings: Settings, env: NodeJS.ProcessEnv): Promise<Feishu> {
  return checkFeishu(settings, env).catch((error) => {
    if (!(error instanceof SetupError)) throw error;
    const problem = new CallError("unreachable", `Feishu is not set up. ${error.message}`);
    // The brand sets the default language, and with no app only the locale can tell it.
    const brand = (env.LC_ALL || env.LC_MESSAGES || env.LANG)?.startsWith("zh") ? "feishu" : "lark";
    const installation = { version: "", brand, readsContentFromStdin: false } as const;
    return { cli: new MissingCli(problem), installation, openCli: (): Promise<never> => Promise.reject(problem) };
  });
}

/** Every use says what is missing. */
class MissingCli extends LarkCli {
  constructor(private readonly problem: CallError) {
    super("lark-cli", undefined, {});
  }

  override async run(): Promise<never> {
    throw this.problem;
  }

  override spawn(): never {
    throw this.problem;
  }
}
