import QuickLRU from "quick-lru";
import type { ModelEndpoint } from "../../config/models.ts";
import type { Agent, Placement } from "../../core/run.ts";
import { wordsOf } from "../../core/words.ts";
import { listModels } from "../../models/client.ts";
import { complete } from "../../models/completion.ts";
import { summarise } from "./compaction.ts";
import { budgetOf } from "./context.ts";
import { type BuiltinOptions, type Quirks, Run } from "./run.ts";

/** A provider may put another model behind the same name. */
const QUIRKS_KEPT_MS = 3_600_000;

export function builtinAgent(options: BuiltinOptions): Agent {
  const { endpoint, history, contextTokens, seesPictures } = options;
  const endpointFor = ({ model }: Placement): ModelEndpoint => ({ ...endpoint, name: model ?? endpoint.name });
  const quirks = new QuickLRU<string, Quirks>({ maxSize: 100, maxAge: QUIRKS_KEPT_MS });
  return {
    seesPictures,

    async run(request, emit): Promise<void> {
      try {
        await new Run({ ...options, endpoint: endpointFor(request) }, quirks, request, emit).perform();
        emit({ type: "end", outcome: "completed" });
      } catch (error) {
        emit(
          request.signal.aborted
            ? { type: "end", outcome: "stopped" }
            : { type: "end", outcome: "failed", reason: wordsOf(error) },
        );
      }
    },

    async models({ signal }): Promise<string[]> {
      return [...new Set([endpoint.name, ...(await listModels(endpoint, signal).catch(() => []))])];
    },

    async compact(place): Promise<boolean> {
      const transcript = history.load(place.session);
      const covered = transcript.turns.map(({ id }) => id);
      if (covered.length === 0) return false;
      const summary = await summarise(transcript, budgetOf(contextTokens, []), (prompt) =>
        complete(endpointFor(place), prompt, place.signal),
      );
      history.saveSummary(place.session, summary, covered);
      return true;
    },
  };
}
