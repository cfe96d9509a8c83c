import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Not *.test.ts, which `npm test` would pick up.
    include: ["test/agents/*.real.ts"],
    globalSetup: "test/agents/install.ts",
    testTimeout: 180_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
    fileParallelism: false,
  },
});
