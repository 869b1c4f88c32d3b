// npm run bench -- hook
//
// Times whole calls of the hook against a real gateway on loopback, in turns with `node -e 0`.

import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatTable } from "../../src/cli/terminal.ts";
import { addUser } from "../../src/client/admin.ts";
import { readInstance } from "../../src/host/instance.ts";
import { failure, success } from "../../test/hook/events.ts";
import { CLEAN_ENV, REPOSITORY } from "../../test/support/cli.ts";
import { launchGateway } from "../../test/support/gateway.ts";
import { commit, failureOf, git, SHOP, trace, write } from "../../test/support/projects.ts";
import { IS_TINY, median } from "./figures.ts";

const [WARM_UPS, RUNS] = IS_TINY ? [0, 1] : [5, 41];
const TARGET = 2;
const HOOK = [join(REPOSITORY, "dist/cli.js"), "hook"];

interface Case {
  what: string;
  args: string[];
  event?: object;
  learn?: boolean;
  hits?: boolean;
}

const folder = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-bench-")));

function timeOf({ what, args, event = {}, learn = false, hits = false }: Case): number {
  // Extra certificates are read at Node's start, which would swell both sides and flatter the ratio.
  const env = {
    ...CLEAN_ENV,
    NODE_EXTRA_CA_CERTS: undefined,
    CI: "",
    DEJABUG_CONFIG_PATH: join(folder, `${learn}/config.json`),
  };
  const start = performance.now();
  const { status, stdout } = spawnSync(process.execPath, args, { env, input: JSON.stringify(event), encoding: "utf8" });
  const ms = performance.now() - start;
  if (status !== 0 || stdout.includes("Its diff applies") !== hits) throw new Error(`${what}: ${status}, "${stdout}"`);
  return ms;
}

const gateway = await launchGateway({ DEJABUG_RATE_LIMIT: "none" });
try {
  const admin = { origin: gateway.url, token: (await readInstance(gateway.dataDir)).adminToken, direct: true };
  const { api_key } = await addUser(admin, { email: "bench@example.com" });
  for (const learn of [false, true])
    write(folder, { [`${learn}/config.json`]: JSON.stringify({ api_base: gateway.url, api_key, learn }) });
  const shop = write(join(folder, "shop"), SHOP);
  git(shop, "init");
  git(shop, "remote", "add", "origin", "git@example.com:acme/shop.git");
  commit(shop);

  const [failed, listed] = [failure(shop, failureOf(shop)), success(shop, "main.mjs", { command: "ls" })];
  timeOf({ what: "The first failure", args: HOOK, event: failed, learn: true });
  write(shop, { "src/cart.mjs": String(SHOP["src/cart.mjs"]).replace("coupon.amount", "coupon?.amount") });
  timeOf({ what: "Its fix", args: HOOK, event: success(shop, "NaN"), learn: true });
  write(shop, SHOP);

  const cases: Case[] = [
    { what: "node -e 0", args: ["-e", "0"] },
    { what: "A hit, learning off", args: HOOK, event: failed, hits: true },
    { what: "A miss, learning off", args: HOOK, event: failure(shop, trace("other")) },
    { what: "A passing command, learning off", args: HOOK, event: listed },
    { what: "A passing command, learning on", args: HOOK, event: listed, learn: true },
    { what: "A hit, learning on", args: HOOK, event: failed, learn: true, hits: true },
  ];
  // Each round starts one case later, so that none always follows the gateway's heaviest work.
  const rounds = Array.from({ length: WARM_UPS + RUNS }, (_, round) => {
    const turn = round % cases.length;
    return new Map([...cases.slice(turn), ...cases.slice(0, turn)].map((each) => [each, timeOf(each)]));
  }).slice(WARM_UPS);
  const times = cases.map((each) => rounds.map((round) => round.get(each) ?? 0));
  const baseline = median(times[0] ?? []);
  console.log(
    formatTable(
      cases.map(({ what, hits }, at) => ({
        what,
        "median, ms": median(times[at] ?? []).toFixed(1),
        "least, ms": Math.min(...(times[at] ?? [])).toFixed(1),
        ratio: (median(times[at] ?? []) / baseline).toFixed(2),
        target: hits ? TARGET : "",
      })),
    ),
  );
} finally {
  await gateway.remove();
  rmSync(folder, { recursive: true, force: true });
}
