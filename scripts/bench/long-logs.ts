// npm run bench -- logs
//
// Gives each command a coloured build log with a trace in its middle, and checks that it names that error. The figures
// are the process's peak resident memory, whose target is 250 MB, and its time.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { formatTable } from "../../src/cli/terminal.ts";
import { addUser } from "../../src/client/admin.ts";
import { readInstance } from "../../src/host/instance.ts";
import { failure } from "../../test/hook/events.ts";
import { CLEAN_ENV, REPOSITORY } from "../../test/support/cli.ts";
import { launchGateway } from "../../test/support/gateway.ts";
import { LAYOUTS, longLog } from "../../test/support/long-log.ts";
import { commit, failureOf, git, SHOP, write } from "../../test/support/projects.ts";
import { IS_TINY } from "./figures.ts";

const MEGABYTES = IS_TINY ? [1] : [20, 200];
const PLACE_OF_LOG = "THE_LOG";
const DEJABUG = '"$NODE" --require ../usage.cjs "$CLI"';
const REPORT_USAGE = `process.on("exit", () => require("fs").writeFileSync("../usage.json", JSON.stringify(process.resourceUsage())));`;
/** Each with what it says once it has found the cause. The last two can say it only if they signed the same error. */
const COMMANDS = [
  { name: "explain", line: `${DEJABUG} explain < ../log`, says: "TypeError: Cannot read properties of" },
  { name: "run", line: `${DEJABUG} run --no-learn -- sh -c 'cat ../log; exit 1' > /dev/null`, says: "coupon?.amount" },
  { name: "hook", line: `${DEJABUG} hook --verbose < ../event.json`, says: "coupon?.amount" },
];

const folder = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-bench-")));
const shop = write(join(folder, "shop"), SHOP);

/** By way of a shell, since Linux starts a child's peak at the size of its parent. */
function shell(line: string): string {
  const [NODE, CLI] = [process.execPath, join(REPOSITORY, "dist/cli.js")];
  const env = { ...CLEAN_ENV, CI: "", NODE, CLI, DEJABUG_CONFIG_PATH: join(folder, "config.json") };
  const { stdout, stderr } = spawnSync("sh", ["-c", `${line}; true`], { cwd: shop, env, encoding: "utf8" });
  return stdout + stderr;
}

function measure({ name, line, says }: (typeof COMMANDS)[number]): string {
  const start = performance.now();
  const said = shell(line);
  const seconds = (performance.now() - start) / 1000;
  if (!said.includes(says)) throw new Error(`${name} missed the cause: ${said.slice(0, 500)}`);
  const usage: NodeJS.ResourceUsage = JSON.parse(readFileSync(join(folder, "usage.json"), "utf8"));
  const cpuSeconds = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
  return `${Math.round(usage.maxRSS / 1024)} MB, ${seconds.toFixed(1)} s (CPU ${cpuSeconds.toFixed(1)})`;
}

function* asEvent(log: Iterable<string>): Generator<string> {
  const [before = "", after = ""] = JSON.stringify(failure(shop, PLACE_OF_LOG)).split(PLACE_OF_LOG);
  yield before;
  for (const piece of log) yield JSON.stringify(piece).slice(1, -1);
  yield after;
}

const gateway = await launchGateway({ DEJABUG_RATE_LIMIT: "none" });
try {
  const admin = { origin: gateway.url, token: (await readInstance(gateway.dataDir)).adminToken, direct: true };
  const { api_key } = await addUser(admin, { email: "bench@example.com" });
  write(folder, { "config.json": JSON.stringify({ api_base: gateway.url, api_key }), "usage.cjs": REPORT_USAGE });
  git(shop, "init");
  commit(shop);
  const cause = failureOf(shop);
  shell(`${DEJABUG} run -- node main.mjs`);
  write(shop, { "src/cart.mjs": String(SHOP["src/cart.mjs"]).replace("coupon.amount", "coupon?.amount") });
  shell(`${DEJABUG} run -- node main.mjs`);
  write(shop, SHOP);

  const rows: Record<string, string>[] = [];
  for (const layout of LAYOUTS) {
    for (const megabytes of MEGABYTES) {
      await writeFile(join(folder, "log"), longLog(megabytes, cause, layout));
      await writeFile(join(folder, "event.json"), asEvent(longLog(megabytes, cause, layout)));
      const figures = COMMANDS.map((command) => [command.name, measure(command)]);
      rows.push({ log: `${megabytes} MB, ${layout}`, ...Object.fromEntries(figures) });
    }
  }
  console.log(`${cpus()[0]?.model}, Node ${process.versions.node}\n\n${formatTable(rows)}`);
} finally {
  await gateway.remove();
  rmSync(folder, { recursive: true, force: true });
}
