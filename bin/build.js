// Makes a checkout runnable. Plain JavaScript, because it runs before anything is installed.
import { execSync } from "node:child_process";
import { chmodSync, cpSync, rmSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { slimSdk } from "./slim-sdk.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// For a global install from git, npm links its temporary clone in place of the package, and then deletes the clone.
const { _PACOTE_NO_PREPARE_: isFromGit, npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;
if (isFromGit && isGlobal && !copies) {
  console.error("npm needs --install-links for this: npm install -g --install-links <git URL>");
  process.exit(1);
}

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  // Standard output stays clean, since `npm pack` prints its result there.
  execSync("npm ci --ignore-scripts --include=dev --no-global --no-dry-run", { stdio: ["ignore", 2, 2] });
}

// Old chunks normally stay, so that a resident started from an earlier build can still load its own.
if (process.argv.includes("--clean")) rmSync("dist", { recursive: true, force: true });

const { build } = await import("esbuild");
const shared = { bundle: true, format: "esm", outdir: "dist", logLevel: "warning" };
// An `import` of one of Node's modules evaluates all of its lazy exports, which costs start-up time and memory.
const requireBuiltins = {
  name: "require-builtins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace: "builtin" } : undefined,
    );
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({ contents: `module.exports = require("${path}")` }));
  },
};
const forNode = {
  ...shared,
  platform: "node",
  target: "node20.19",
  splitting: true,
  minifyWhitespace: true,
  minifySyntax: true,
  plugins: [requireBuiltins],
  external: ["sharp", "@photostructure/sqlite", "@anthropic-ai/sandbox-runtime", "react-devtools-core"],
  // ndjson brings an old copy of Node's streams.
  alias: { "readable-stream": "node:stream" },
  // React is several times slower otherwise.
  define: { "process.env.NODE_ENV": '"production"' },
  // Bundled CommonJS libraries load Node's own modules through `require`.
  banner: {
    js: 'import { createRequire as __require_for } from "node:module"; const require = __require_for(import.meta.url);',
  },
};

const STAND_IN = "dist/stand-in/lark-cli.cjs";
await Promise.all([
  build({ ...forNode, entryPoints: ["src/main.ts"], plugins: [slimSdk, requireBuiltins] }),
  build({ ...forNode, outdir: "dist/documents", entryPoints: ["src/media/documents/child.ts"] }),
  // Tests start it thousands of times, and one CommonJS file starts fastest.
  build({ bundle: true, platform: "node", outfile: STAND_IN, entryPoints: ["src/simulator/lark-cli/main.ts"] }),
  build({ ...shared, platform: "node", entryPoints: { "pi-extension": "src/agents/pi/extension.ts" } }),
  build({
    ...shared,
    outdir: "dist/demo",
    loader: { ".html": "copy" },
    entryPoints: ["index.html", "page.css", "page.ts"].map((name) => `src/simulator/demo/page/${name}`),
  }),
]);
// Chinese PDFs often name a standard font and do not embed it. unpdf comes without the maps to read those.
cpSync("node_modules/pdfjs-dist/cmaps", "dist/documents/cmaps", { recursive: true });
chmodSync(STAND_IN, 0o755);
