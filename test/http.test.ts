import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { fetchDirectly } from "../src/net/http.ts";
import { serve } from "./support/toolbox.ts";

test("a signal that outlives its requests keeps none of them", async () => {
  const url = await serve((request, response) => void response.writeHead(Number(request.url.slice(1))).end("ok"));
  const { signal } = new AbortController();
  for (const status of [200, 204, 500]) await (await fetchDirectly(`${url}/${status}`, { signal })).text();
  await expect.poll(() => getEventListeners(signal, "abort")).toEqual([]);
});
