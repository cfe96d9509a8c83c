import type { LiveSettings } from "../config/live-settings.ts";
import type { Store } from "../store/store.ts";
import type { Link } from "./link.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Setup } from "./setup.ts";

/** The resident's parts, or the same parts in a terminal's own process. */
export interface Core {
  setup: Setup;
  store: Store;
  settings: LiveSettings;
  link: Link;
  pipeline: Pipeline;
  hearsFeishu: boolean;
  signal: AbortSignal;
}
