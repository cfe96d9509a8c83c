import { constants } from "node:os";
import { failure } from "../conversation/turn/presentation.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { codeBlock, paragraphs } from "../core/markdown.ts";
import { EMPTY_RUN, foldRun, type RunView } from "../core/run.ts";
import type { Asked, News, Opening } from "../core/terminal.ts";
import type { Language } from "../core/words.ts";
import { connect } from "../resident/terminal/client.ts";
import { picturesIn } from "../terminal/paths.ts";
import { resumeCommand } from "../terminal/resume.ts";
import { harmless, harmlessJson } from "../terminal/text.ts";
import type { ChatOptions } from "./chat.ts";
import { readTask } from "./print-input.ts";

const EXIT = { completed: 0, failed: 1, stopped: 1, waiting: 3 };

interface Result {
  outcome: keyof typeof EXIT;
  session?: string;
  text: string;
  request?: Asked;
  problem?: string;
}

/** Resolves to the exit code. */
export async function print(
  env: NodeJS.ProcessEnv,
  opening: Opening,
  task: string,
  options: ChatOptions,
): Promise<number> {
  const errand = new Errand(env, options.json ?? false);
  let signal: NodeJS.Signals | undefined;
  try {
    const { text, material } = await readTask(task, options.stdin ?? false);
    const line = await connect(env, { onNews: (news) => errand.hear(news), onLost: (lost) => errand.fail(lost) });
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      process.once(name, () => {
        signal = name;
        errand.end("stopped");
      });
    }
    process.stdout.on("error", () => errand.end("stopped"));
    try {
      await line.api.open({ ...opening, unattended: true });
      await line.api.say({ text, material, pictures: picturesIn(task, opening.folder), answers: errand.begin() });
      await errand.ended;
    } finally {
      await line.close();
    }
  } catch (error) {
    errand.fail(error);
  }
  const result = await errand.ended;
  errand.report(result);
  return signal ? 128 + constants.signals[signal] : EXIT[result.outcome];
}

/** Follows one message to its outcome. */
class Errand {
  #settle: (result: Result) => void = () => undefined;
  readonly ended = new Promise<Result>((resolve) => (this.#settle = resolve));
  #phase: "opening" | "working" | "over" = "opening";
  #language: Language = "en";
  #session: string | undefined;
  #run: RunView = EMPTY_RUN;
  /** Without one, a command's reply is the outcome. */
  #hasTurn = false;
  #request: Asked | undefined;
  /** What commands and tools have said, besides the answer. */
  readonly #said: string[] = [];

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly isJson: boolean,
  ) {}

  /** Returns the code of the request that the session was left at. */
  begin(): string | undefined {
    this.#phase = "working";
    return this.#request?.code;
  }

  hear(news: News): void {
    if (this.#phase === "over") return;
    const isNew = news.type !== "opened" && news.type !== "state" && this.#phase === "working";
    if (this.isJson && isNew) writeJson(news);
    switch (news.type) {
      case "opened":
        this.#language = news.language;
        if (news.caveat) warn(news.caveat[news.language]);
        break;
      case "state":
        if (news.session !== this.#session) this.#name(news.session);
        if (this.#phase === "working" && !news.isBusy) this.end(this.#run.end?.outcome ?? "completed");
        break;
      case "request":
        this.#request = news;
        if (this.#phase === "working") this.end("waiting");
        break;
      case "view": {
        const text = paragraphs(news.view.title, news.view.markdown, news.view.footer);
        if (this.#phase !== "working") warn(text);
        else if (news.view.tone === "bad" && !this.#hasTurn) this.end("failed", text);
        else this.#said.push(text);
        break;
      }
      case "file":
        warn(`File: ${news.path}`);
        break;
      case "start":
        this.#run = EMPTY_RUN;
        this.#hasTurn = true;
        break;
      case "settled":
      case "message":
        break;
      default:
        if (news.type === "notice") warn(news.notice[this.#language]);
        this.#run = foldRun(this.#run, news);
    }
  }

  fail(error: unknown): void {
    this.end("failed", error instanceof SetupError ? error.message : `Unexpected error: ${messageOf(error)}`);
  }

  end(outcome: Result["outcome"], problem?: string): void {
    const { end, text } = this.#run;
    const { code, approval, question } = this.#request ?? {};
    this.#phase = "over";
    this.#settle({
      outcome,
      session: this.#session,
      text: paragraphs(...this.#said, text.trim()),
      request: outcome === "waiting" ? ({ code, approval, question } as Asked) : undefined,
      problem: problem ?? (end?.outcome === "failed" ? failure(end.reason)[this.#language] : undefined),
    });
  }

  report(result: Result): void {
    const { outcome, session, text, request, problem } = result;
    const shown = paragraphs(text, request && describe(request, this.#language));
    if (this.isJson) writeJson({ type: "result", ...result });
    else if (shown) process.stdout.write(`${harmless(shown)}\n`);
    if (problem || outcome === "stopped") warn(`roost: ${problem ?? "Stopped."}`);
    if (request && session)
      warn(
        `Waiting for you. Go on with: ${resumeCommand(this.env, session)} -p "${request.approval ? "yes" : "<reply>"}"`,
      );
  }

  #name(session: string): void {
    this.#session = session;
    warn(`Session: ${session}`);
    if (this.isJson) writeJson({ type: "session", session });
  }
}

function describe({ approval, question }: Asked, language: Language): string {
  if (question)
    return paragraphs(question.text, question.options.map((option, index) => `${index + 1}. ${option}`).join("\n"));
  const choices = { en: "1. yes\n2. no", zh: "1. 允许\n2. 拒绝" };
  return paragraphs(approval.title[language], codeBlock(approval.detail), choices[language]);
}

function writeJson(value: object): void {
  process.stdout.write(`${harmlessJson(value)}\n`);
}

function warn(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}
