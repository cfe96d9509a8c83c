// An esbuild plugin that bundles the official SDK's long connection, and none of the other 6 MB.
import { readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";

const SDK = fileURLToPath(new URL("../node_modules/@larksuiteoapi/node-sdk/es/index.js", import.meta.url));
/** The SDK builds an HTTP client as it loads. Roost hands it another, so that one is never called. */
const UNUSED_AXIOS = `const hook = { use() {} };
export default { create: () => ({ interceptors: { request: hook, response: hook } }) };
export class AxiosError extends Error {}`;

export const slimSdk = {
  name: "slim-sdk",
  setup(build) {
    // Only its ES build can be tree-shaken, and that uses `__dirname` all the same.
    build.onResolve({ filter: /^@larksuiteoapi\/node-sdk$/ }, () => ({ path: SDK }));
    build.onLoad({ filter: /node-sdk.es.index\.js$/ }, async ({ path }) => ({
      contents: `const __dirname = import.meta.dirname;\n${await readFile(path, "utf8")}`,
    }));
    build.onResolve({ filter: /^[\w.]+$/ }, async ({ path, importer, kind, resolveDir }) => {
      if (!/node-sdk.es.index\.js$/.test(importer)) return undefined;
      if (path === "axios") return { path, namespace: "unused" };
      // What it imports and the connection does not use is dropped too.
      const found = await build.resolve(isBuiltin(path) ? `node:${path}` : path, { kind, resolveDir });
      return { path: found.path, namespace: found.namespace, external: found.external, sideEffects: false };
    });
    build.onLoad({ filter: /^axios$/, namespace: "unused" }, () => ({ contents: UNUSED_AXIOS }));
  },
};
