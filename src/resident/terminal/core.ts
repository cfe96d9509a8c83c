import type { LiveSettings } from "../../config/live-settings.ts";
import type { Store } from "../../store/store.ts";
import type { Link } from "../link.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Setup } from "../setup.ts";

/** What serves a terminal: the resident's own parts, or the same parts in the terminal's process. */
export interface Core {
  setup: Setup;
  store: Store;
  settings: LiveSettings;
  link: Link;
  pipeline: Pipeline;
  hearsFeishu: boolean;
  signal: AbortSignal;
}
