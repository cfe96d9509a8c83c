import type { Channel } from "../../core/channel.ts";
import { isTerminal } from "../../core/terminal.ts";
import { readRegularFile } from "../../tools/disk.ts";
import { MAX_PICTURE_BYTES } from "../../tools/send.ts";

/** Feishu knows nothing of a message that was typed in a terminal. Its pictures are files on this machine. */
export function withTerminalMessages(channel: Channel): Channel {
  return {
    ...channel,
    react: async (id, emoji, signal): Promise<void> => (isTerminal(id) ? undefined : channel.react(id, emoji, signal)),
    download: (resource, signal): Promise<Buffer> =>
      isTerminal(resource.messageId)
        ? readRegularFile(resource.key, MAX_PICTURE_BYTES)
        : channel.download(resource, signal),
  };
}
