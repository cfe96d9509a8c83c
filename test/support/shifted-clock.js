// Preloaded into a resident. The file that the query names holds how far its wall clock is ahead.
import { readFileSync } from "node:fs";

const path = decodeURIComponent(new URL(import.meta.url).search.slice(1));
const realNow = Date.now;
Date.now = () => realNow() + Number(readFileSync(path, "utf8"));
