import pLimit from "p-limit";
import type { SetupError } from "../core/errors.ts";
import type { News, Opening, TerminalApi } from "../core/terminal.ts";
import { SECOND } from "../core/time.ts";
import { attach, connect, type Line, type Listener } from "../resident/terminal/client.ts";

const REDIAL_MS = SECOND;

/** Keeps a terminal in its session while residents come and go. One thing is done at a time. */
export class Connection {
  #line: Line | undefined;
  #opening: Opening;
  readonly #inOrder = pLimit(1);
  #redial: NodeJS.Timeout | undefined;
  readonly #listener: Listener;

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    opening: Opening,
    { onNews, onLost }: Listener,
  ) {
    this.#opening = opening;
    this.#listener = {
      onNews: (news: News): void => {
        if (news.type === "state") this.#opening = { folder: opening.folder, session: news.session };
        onNews(news);
      },
      onLost: (problem: SetupError): void => {
        this.#line = undefined;
        // A shared session goes on when the resident is back, and the terminal should be there to see it.
        this.#redial = setInterval(() => this.preferResident().catch(() => undefined), REDIAL_MS);
        onLost(problem);
      },
    };
  }

  use<Result>(work: (api: TerminalApi) => Promise<Result>): Promise<Result> {
    return this.#inOrder(async () =>
      work((this.#line ?? (await this.#adopt(await connect(this.env, this.#listener)))).api),
    );
  }

  /** Moves over to a resident that has started since. */
  preferResident(): Promise<void> {
    return this.#inOrder(async () => {
      const line = this.#line?.isAttached ? undefined : await attach(this.env, this.#listener);
      if (line) await this.#adopt(line);
    });
  }

  close(): Promise<void> {
    clearInterval(this.#redial);
    return this.#inOrder(async () => this.#line?.close());
  }

  async #adopt(line: Line): Promise<Line> {
    clearInterval(this.#redial);
    await this.#line?.close();
    this.#line = undefined;
    await line.api.open(this.#opening).catch(async (error) => {
      await line.close();
      throw error;
    });
    this.#line = line;
    return line;
  }
}
