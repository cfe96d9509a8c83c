import { LiveSettings } from "../../config/live-settings.ts";
import { knownSecrets, loadSettings } from "../../config/load.ts";
import { findProfile } from "../../config/profile.ts";
import { Composer } from "../../conversation/delivery/composer.ts";
import { Courier } from "../../conversation/delivery/courier.ts";
import { Feed } from "../../conversation/feed.ts";
import { masking } from "../../core/secrets.ts";
import type { Sending } from "../../core/terminal.ts";
import { openStore } from "../../store/store.ts";
import { buildLink } from "../link.ts";
import { openLog } from "../log.ts";
import { checkFeishu, defaultLanguage, makePrivateFolder } from "../setup.ts";
import { sendOut } from "./send.ts";

/** Sends with no resident, and no model. What cannot go out at once stays in the outbox for a resident. */
export async function sendAlone(env: NodeJS.ProcessEnv, sending: Sending): Promise<string | undefined> {
  const profile = findProfile(env);
  const configured = loadSettings(profile.config, env);
  const feishu = await checkFeishu(configured, env);
  const mask = masking(knownSecrets(configured, env));
  makePrivateFolder(profile.folder);

  const { log } = openLog(profile.logs, mask);
  const store = openStore(profile.database);
  const settings = new LiveSettings(configured, store.notes, defaultLanguage({ ...feishu, settings: configured }));
  const { channel, identity, meter } = buildLink(feishu, settings, store.notes, log);
  const composer = new Composer(channel, profile.outgoing, mask, (chatId) => settings.language(chatId));
  const halt = new AbortController();
  return new Promise<string | undefined>((resolve, onError) => {
    const feed = new Feed(store.notes);
    const courier = new Courier({ store, channel, composer, feed, log, signal: halt.signal, onError });
    sendOut(sending, { composer, courier, identity, mask }).then(resolve, onError);
  }).finally(() => {
    halt.abort();
    meter.save();
  });
}
