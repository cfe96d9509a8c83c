import { join } from "node:path";
import { isWithin } from "../../core/file-access.ts";
import { parseCall } from "../../core/lark-call.ts";
import { commandWords } from "../../core/lark-command.ts";
import { decideLark } from "../../core/lark-guard.ts";
import { addressesFetchedBy, isDisguised, worksOnFolder } from "../../core/lark-references.ts";
import { argvOf, effectOf, isManual, objectionTo } from "../../core/lark-risk.ts";
import { decideUnattended } from "../../core/schedule-plan.ts";
import { decideUrl } from "../../core/url-access.ts";
import { enforce, type ToolContext } from "../tool.ts";
import { Authoriser } from "./authorise.ts";
import { lookUp } from "./catalogue.ts";
import { Desk } from "./desk.ts";
import { inRealFolder, type Site } from "./folders.ts";
import { pageOf } from "./output.ts";
import type { LarkSetup } from "./setup.ts";

const TIMEOUT_MS = 300_000;
const MAX_OUTPUT_BYTES = 50_000_000;

/** Takes one argv from the model through the guard to lark-cli. */
export class Performer {
  readonly #authoriser: Authoriser;

  constructor(private readonly setup: LarkSetup) {
    this.#authoriser = new Authoriser(setup.run, setup.tellOwner);
  }

  async perform(given: string[], context: ToolContext): Promise<string> {
    const { run, cacheFolder, version, botOnly } = this.setup;
    const [first, ...others] = given[0] === "lark-cli" ? given.slice(1) : given;
    const args = first === "help" || first === undefined ? [...others, "--help"] : [first, ...others];
    const words = commandWords(args);
    const reason = objectionTo(words.join(" "));
    if (reason) await enforce({ verdict: "refuse", reason }, context);

    const { command, help } = await lookUp(words, run, join(cacheFolder, version), context.signal);
    const rest = args.slice(command.words.length);
    const wantsHelp = rest.includes("--help") || rest.includes("-h");
    if (command.isGroup && command.words.length < words.length)
      throw new Error(`There is no command "${words.join(" ")}".\n\n${help}`);
    if (wantsHelp || (command.isGroup && rest.length === 0)) return pageOf(help, context);
    if (command.isGroup) throw new Error('Put the command first, one word to an item: ["docs", "+fetch", "--doc", …].');

    const call = parseCall(command, rest);
    const { files, starter, chat, allowance } = context;
    const usual = decideLark(call, { access: files.access, starter, chat, botOnly });
    const verdict = allowance ? decideUnattended(call, usual, allowance) : usual;
    if (verdict.verdict === "refuse") await enforce(verdict, context);

    const desk = await Desk.open(context);
    try {
      // The files are copied before anyone is asked, so that what is approved is what is sent.
      const site = worksOnFolder(call) ? await inRealFolder(call, context) : await desk.lay(call);
      await permitAddresses(addressesFetchedBy(call, desk.texts), context);
      const carried = [...desk.inputs.values()].map((path) => `+ ${JSON.stringify(path)}`).join("\n");
      await enforce(verdict, context, carried || undefined);
      if (effectOf(call) !== "read") context.willAct();
      return await this.#execute(site, context);
    } finally {
      await desk.close();
    }
  }

  async #execute({ call, cwd, collect }: Site, context: ToolContext): Promise<string> {
    const limits = { timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES, cancelSignal: context.signal };
    const result = await this.setup.run(argvOf(call), { ...limits, cwd });
    if (!isManual(call.name)) this.setup.countCall();
    const isCutShort = context.signal.aborted || result.timedOut || result.isMaxBuffer;
    const saved = await collect(isCutShort);
    context.signal.throwIfAborted();
    if (isCutShort) {
      const cause = result.timedOut ? `ran for ${TIMEOUT_MS / 1000} s` : `printed ${MAX_OUTPUT_BYTES / 1e6} MB`;
      const caution =
        effectOf(call) === "read" ? "Ask for less." : "It may have taken effect; check before repeating it.";
      throw new Error(`lark-cli ${cause} and was stopped. ${caution}`);
    }
    const remedy = result.failed && (await this.#authoriser.remedy(call, result.stderr));
    const printed = [result.stdout, remedy || result.stderr].filter(Boolean).join("\n");
    const located = [...saved, [cwd, isWithin(cwd, context.workspace) ? cwd : context.workspace] as const].reduce(
      (text, [from, to]) => text.replaceAll(from, () => to),
      printed,
    );
    const output = [await pageOf(located, context), ...[...saved.values()].map((path) => `Saved: ${path}`)].join("\n");
    if (result.failed) throw new Error(output || "lark-cli failed without a word.");
    return output;
  }
}

async function permitAddresses(addresses: string[], context: ToolContext): Promise<void> {
  for (const address of addresses) {
    const absolute = address.replace(/^\/\//, "https://");
    if (isDisguised(address) || !URL.canParse(absolute))
      throw new Error(`Refused: write the picture's address ${address} plainly, without escapes.`);
    const url = new URL(absolute);
    await enforce(decideUrl(url, url, context.urls), context);
  }
}
