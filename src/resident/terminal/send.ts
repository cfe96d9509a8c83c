import type { Composer } from "../../conversation/delivery/composer.ts";
import type { Courier } from "../../conversation/delivery/courier.ts";
import { oversize } from "../../core/admission.ts";
import { messageOf, SetupError } from "../../core/errors.ts";
import type { Mask } from "../../core/secrets.ts";
import type { Sending } from "../../core/terminal.ts";
import { verbatim } from "../../core/words.ts";
import type { IdentityLookup } from "../../lark/identity.ts";
import { readRegularFile } from "../../tools/disk.ts";
import { asFile, asImage, MAX_PICTURE_BYTES } from "../../tools/send.ts";
import type { Attachment } from "../../tools/tool.ts";

interface SendOptions {
  composer: Composer;
  courier: Courier;
  identity: IdentityLookup;
  mask: Mask;
}

/** Nothing is posted unless every part can be. Resolves to why the message still waits, if it does. */
export async function sendOut({ to, text, files }: Sending, options: SendOptions): Promise<string | undefined> {
  const { composer, courier, identity, mask } = options;
  if (text && oversize({ text, resources: [] })) throw new SetupError("The text is too long. Send it with --file.");
  const attachments = await Promise.all(files.map((file) => attachmentOf(file, mask)));
  const id = to ?? identity.known.ownerId ?? (await identity.findOwner().catch(unknownOwner));
  const parts = [...(text ? composer.say(id, verbatim(text)) : []), ...attachments.map((one) => composer.file(one))];
  // Patient, as there may be no resident to try again.
  const receipt = await courier.postAndWait({ id }, parts, { isPatient: true });
  if (receipt.state === "failed") throw new SetupError(`Feishu refused it: ${receipt.reason}`);
  return receipt.state === "delayed" ? receipt.reason : undefined;
}

async function attachmentOf({ kind, path }: Sending["files"][number], mask: Mask): Promise<Attachment> {
  try {
    return await (kind === "file" ? asFile(path, mask) : asImage(path, await readRegularFile(path, MAX_PICTURE_BYTES)));
  } catch (error) {
    throw new SetupError(`Cannot send ${path}: ${messageOf(error)}`);
  }
}

function unknownOwner(error: unknown): never {
  throw new SetupError(`Cannot find the app's owner (${messageOf(error)}). Use --to, or set ROOST_OWNER.`);
}
