import type { LiveSettings } from "../config/live-settings.ts";
import type { Channel } from "../core/channel.ts";
import type { Log } from "../core/log.ts";
import { MINUTE } from "../core/time.ts";
import { Meter } from "../lark/calls/meter.ts";
import { paced } from "../lark/calls/pacing.ts";
import { Cards } from "../lark/cards/cards.ts";
import { larkChannel } from "../lark/channel.ts";
import { cliCarrier } from "../lark/cli/carrier.ts";
import { withComments } from "../lark/comments/channel.ts";
import { CliSource } from "../lark/events/cli-source.ts";
import { SocketSource } from "../lark/events/socket-source.ts";
import type { EventSource } from "../lark/events/source.ts";
import { countConnections, Vigil } from "../lark/events/vigil.ts";
import { httpsCarrier } from "../lark/https/carrier.ts";
import { IdentityLookup } from "../lark/identity.ts";
import type { Notes } from "../store/notes.ts";
import type { Feishu } from "./setup.ts";
import { withTerminalMessages } from "./terminal/channel.ts";

/** Everything that talks to Feishu. */
export interface Link {
  channel: Channel;
  cards: Cards;
  meter: Meter;
  identity: IdentityLookup;
  source: EventSource;
  vigil: Vigil;
}

export function buildLink(
  { cli, installation, credentials, socket }: Feishu,
  settings: LiveSettings,
  notes: Notes,
  log: Log,
): Link {
  const { owner, lark } = settings.configured;
  const timeoutMs = lark.timeoutSeconds * 1000;
  const carrier = credentials ? httpsCarrier(credentials, timeoutMs) : cliCarrier(cli, installation, timeoutMs);
  const meter = new Meter(notes, () => settings.in().limits.monthlyCalls);
  const call = meter.around(paced(carrier));
  const cards = new Cards(call);
  const source: EventSource = socket
    ? new SocketSource({ credentials: socket, timeoutMs, log })
    : new CliSource({
        cli,
        log,
        reconnectMs: lark.reconnectSeconds * 1000,
        countConnections: (signal): Promise<number | undefined> => countConnections(call, signal),
      });
  return {
    channel: withTerminalMessages(withComments(larkChannel(call, cards), call)),
    cards,
    meter,
    identity: new IdentityLookup({ appId: installation.appId, ownerId: owner }, call, log),
    source: source.on("spent", (calls) => meter.add(calls)),
    vigil: new Vigil(source, call, lark.probeMinutes * MINUTE, log),
  };
}
