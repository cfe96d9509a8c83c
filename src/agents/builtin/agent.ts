import { messageOf } from "../../core/errors.ts";
import type { Agent } from "../../core/run.ts";
import { type BuiltinOptions, Run } from "./run.ts";

export function builtinAgent(options: BuiltinOptions): Agent {
  return {
    seesPictures: options.seesPictures,

    async run(request, emit): Promise<void> {
      try {
        await new Run(options, request, emit).perform();
        emit({ type: "end", outcome: "completed" });
      } catch (error) {
        emit(
          request.signal.aborted
            ? { type: "end", outcome: "stopped" }
            : { type: "end", outcome: "failed", reason: messageOf(error) },
        );
      }
    },
  };
}
