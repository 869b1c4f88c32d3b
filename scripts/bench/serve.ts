// npm run bench -- serve
//
// A program prints as fast as it can, through `dejabug serve` and through a plain pipe, with no agent reading.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { IS_TINY } from "./figures.ts";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const STOPS = IS_TINY ? [100, 200, 300] : [100_000, 1_000_000, 3_000_000];
const DONE = "that was all";

/** Prints up to each number that it is sent, as fast as its reader allows. */
const WRITER = String.raw`
const { readSync, writeSync } = require("node:fs");
const LINES = {
  plain: (at) => "GET /api/orders/" + at + " 200 12 ms - 4821 bytes - Mozilla/5.0 (X11; Linux x86_64)\n",
  coloured: (at) => "\x1b[32mGET\x1b[0m /api/orders/" + at + " \x1b[1m200\x1b[0m 12 ms - Mozilla/5.0 (X11; Linux x86_64)\n",
  errors: (at) => at % 2 ? "    at total (/app/src/cart.js:2:28)\n" : "TypeError: Cannot read properties of undefined (reading 'a" + at + "')\n",
};
const [line, asked] = [LINES[process.argv[2]], Buffer.alloc(20)];
writeSync(1, "${DONE}\n");
for (let at = 0, size; (size = readSync(0, asked)) > 0; ) {
  for (const stop = Number(asked.subarray(0, size)); at < stop; ) writeSync(1, Array.from({ length: 100 }, () => line(at++)).join(""));
  writeSync(1, "${DONE}\n");
}`;

const folder = mkdtempSync(join(tmpdir(), "dejabug-bench-"));
writeFileSync(join(folder, "writer.cjs"), WRITER);

/** The time so far, and the process's resident memory, at each stop. */
async function measure(argv: string[]): Promise<{ ms: number; mb: number }[]> {
  const env = { PATH: process.env.PATH, DEJABUG_CONFIG_PATH: join(folder, "config.json") };
  const child = spawn(process.execPath, argv, { cwd: folder, env, stdio: ["pipe", "pipe", "inherit"] });
  let seam = "";
  child.stdout.on("data", (chunk: Buffer) => {
    const end = seam + chunk.subarray(-1_000).toString();
    if (end.includes(DONE)) child.emit("done");
    seam = end.slice(1 - DONE.length);
  });
  await once(child, "done");
  const stops: { ms: number; mb: number }[] = [];
  for (const stop of STOPS) {
    const startedAt = performance.now();
    child.stdin.write(String(stop));
    await once(child, "done");
    const ms = (stops.at(-1)?.ms ?? 0) + performance.now() - startedAt;
    stops.push({ ms, mb: Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)])) / 1024 });
  }
  child.stdin.end();
  await once(child, "close");
  return stops;
}

console.log("| Lines | RSS at 100,000 | At 1,000,000 | At 3,000,000 | A million lines | Plain pipe | Slowdown |");
console.log("|---|---|---|---|---|---|---|");
for (const kind of ["plain", "coloured", "errors"]) {
  const [, piped] = await measure(["writer.cjs", kind]);
  const [first, million, last] = await measure([CLI, "serve", "--", process.execPath, "writer.cjs", kind]);
  if (!piped || !first || !million || !last) throw new Error("A stop was missed.");
  const memory = [million, last].map(({ mb }) => `${(mb / first.mb).toFixed(2)}×`);
  const times = [million, piped].map(({ ms }) => `${(ms / 1_000).toFixed(2)} s`);
  console.log(
    `| ${[kind, `${first.mb.toFixed(0)} MB`, ...memory, ...times, `${(million.ms / piped.ms).toFixed(1)}×`].join(" | ")} |`,
  );
}
rmSync(folder, { recursive: true });
