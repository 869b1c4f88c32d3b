// npm run bench -- speed [--keep FOLDER --errors 100000 --seconds 30 --only speed|cost]
//
// Times the gateway against a floor: a Worker on the same workerd with the MCP SDK's handler, one tool and one row read
// from one object. The floor is sent the same 2 KB arguments, and authenticates nobody. The two take turns of ten
// calls, in random order, over keep-alive connections. Times are medians after a warm-up, and CPU is workerd's main
// thread's.
//
// Each lookup is of a random error, in a Node trace with fresh line numbers, and each answer is checked. A hit has a
// confirmed fix, and a miss has similar errors. The miss of only common words is the search's worst case: a quarter of
// the errors have each word, and none has all. `debug_error` records a new error and reads three files through a real
// relay, with no model. The errors are seeded into the project's object and not into Postgres, which no lookup reads.
// `--keep` seeds a folder once for later runs. The exit code is 1 when a target is missed.

import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import * as z from "zod";
import { Teardown } from "../../../src/host/teardown.ts";
import { REPOSITORY } from "../../../test/support/cli.ts";
import { IS_TINY, markdown, noteMissedTarget, type Row, timed } from "../figures.ts";
import { measureBills } from "./billed.ts";
import { hit } from "./calls.ts";
import { costRows } from "./cost.ts";
import { MOST_ERRORS } from "./errors.ts";
import { footprintOf } from "./footprint.ts";
import { packageOf, residentMb, type Server, startWorkerd } from "./processes.ts";
import { measureRatios } from "./ratios.ts";
import { seeded, startOn } from "./subjects.ts";

const FEW_ERRORS = IS_TINY ? 100 : 1_000;
const FLOOR_OBJECTS = { durable_objects: { bindings: [{ name: "STORE", class_name: "Store" }] } };
const Flags = z.object({
  keep: z.string().optional(),
  errors: z.coerce
    .number()
    .int()
    .min(FEW_ERRORS)
    .max(MOST_ERRORS)
    .default(IS_TINY ? 200 : 100_000),
  seconds: z.coerce
    .number()
    .positive()
    .max(600)
    .default(IS_TINY ? 0.1 : 30),
  only: z.enum(["speed", "cost"]).optional(),
});

const options = Object.fromEntries(Object.keys(Flags.shape).map((name) => [name, { type: "string" } as const]));
const flags = Flags.safeParse(parseArgs({ options }).values);
if (!flags.success) throw new Error(z.prettifyError(flags.error));
const { keep, errors, seconds, only } = flags.data;

const teardown = new Teardown();
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-bench-")));
teardown.add(() => rmSync(scratch, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => teardown.run().then(() => process.exit(130)));

const print = (rows: Row[]): void => console.log(`\n${markdown(rows)}`);

function stoppedAtEnd<Started extends Server>(server: Started): Started {
  teardown.add(async () => void (await server.stop()));
  return server;
}

try {
  mkdirSync(keep ?? scratch, { recursive: true });
  const folder = realpathSync(keep ?? scratch);
  const meteredRoot = await packageOf("metered", scratch);
  for (const part of ["dist", "migrations"]) symlinkSync(join(REPOSITORY, part), join(meteredRoot, part));
  const metered = stoppedAtEnd(await startOn(meteredRoot, folder));
  const few = await seeded(metered, folder, FEW_ERRORS);
  const { ms, result: many } = await timed(() => seeded(metered, folder, errors));
  console.log(`${errors} errors were ready in ${Math.round(ms / 1_000)} s.`);
  if (only !== "speed") {
    const bills = await measureBills(many);
    print(
      Object.entries(bills).map(([call, { objectRequests, rowsRead, rowsWritten }]) => ({
        Call: call,
        "Object requests": objectRequests.toFixed(1),
        "Rows read": rowsRead.toFixed(0),
        "Rows written": rowsWritten.toFixed(1),
      })),
    );
    print(costRows(bills));
  }
  await metered.stop();

  if (only !== "cost") {
    const floorRoot = await packageOf("floor", scratch, FLOOR_OBJECTS);
    const floor = stoppedAtEnd(await startWorkerd(floorRoot, join(scratch, "floor-data")));
    const gateway = stoppedAtEnd(await startOn(REPOSITORY, folder));
    const [small, large] = [
      { ...few, url: gateway.url },
      { ...many, url: gateway.url },
    ];
    const first = await timed(() => hit(large));
    const ratios = await measureRatios({ floor, gateway, small, large, seconds });
    print(ratios);
    print([
      await footprintOf({ name: "Dejabug", root: REPOSITORY, file: "dist/worker.js", pid: gateway.pid }, scratch),
      await footprintOf({ name: "The floor", root: floorRoot, file: "worker.js", pid: floor.pid }, scratch),
    ]);
    console.log(`\nThe first lookup after a start took ${first.ms.toFixed(0)} ms.`);
    console.log(`The embedded Postgres holds ${residentMb(gateway.databasePid).toFixed(0)} MB.`);
    if (ratios.some(({ Target }) => String(Target).endsWith("MISSED"))) noteMissedTarget();
  }
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, at a load average of ${loadavg()[0]?.toFixed(1)}.`);
} finally {
  await teardown.run();
}
