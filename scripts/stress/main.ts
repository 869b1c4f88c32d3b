// npm run stress [-- --short --only load|faults --seed N --minutes N --workspaces N --relays N --rate N --kills N]
//
// Starts its own Postgres, gateway and relays on loopback, and kills only those. It prints each figure against its
// target, and exits with 1 if one is missed. `--short` judges neither time nor memory.
//
// Load: real relays, each on a repository of its own, and calls on a fixed schedule that are timed from when they were
// due. In the third of five stretches one more workspace sends 30 times its rate limit. Every other call must succeed,
// at a median within 1.5 times the usual, and resident memory may grow by 15% from the second stretch to the last.
//
// Faults: eight clients write without pause. Each round cuts or delays a link, and then kills workerd, Postgres or the
// database process. A kill loses a process and not the disk's cache, so this is no test of a power cut.
//
// Both end with the check: an acknowledged write is stored once and in order, an unanswered one at most once, and a
// refused one never. Each lookup fits model.ts at some moment during its call, and each object equals its rebuild.

import { getErrorMessage } from "../../src/core/failure.ts";
import { Teardown } from "../../src/host/teardown.ts";
import { faults } from "./faults.ts";
import { load } from "./load.ts";
import { readOptions } from "./options.ts";

let teardown = new Teardown();

async function abandon(reason: unknown): Promise<never> {
  console.error(`The run stopped: ${getErrorMessage(reason)}`);
  await teardown.run();
  process.exit(1);
}

for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "uncaughtException"]) process.on(event, abandon);

try {
  const options = readOptions(process.argv.slice(2));
  for (const [name, phase] of Object.entries({ load, faults })) {
    if (options.only && options.only !== name) continue;
    teardown = new Teardown();
    await phase(options, teardown);
    await teardown.run();
  }
  console.log(process.exitCode ? "\nA target was missed." : "\nEvery target was met.");
} catch (error) {
  await abandon(error);
}
