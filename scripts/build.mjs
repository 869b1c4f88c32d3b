import { rm } from "node:fs/promises";
import { buildCli } from "./build/cli.mjs";
import { root } from "./build/common.mjs";
import { buildWorker } from "./build/worker.mjs";

await rm(`${root}dist`, { recursive: true, force: true });
await Promise.all([buildCli(), buildWorker()]);
