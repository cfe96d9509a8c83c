import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // These limits only end a test that has hung; none of them measures speed.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 40 } },
    // Most tests wait for other processes, and no test depends on fresh modules.
    maxWorkers: 4,
    isolate: false,
  },
});
