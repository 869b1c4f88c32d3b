import { rm } from "node:fs/promises";
import { buildCli } from "./build/cli.mjs";
import { root } from "./build/common.mjs";
import { buildSlimPackage } from "./build/slim-package.mjs";
import { buildWorker } from "./build/worker.mjs";

await rm(`${root}dist`, { recursive: true, force: true });
const tarball = buildCli().then(buildSlimPackage);
await Promise.all([tarball, buildWorker(tarball)]);
