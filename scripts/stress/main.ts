// `npm run stress`: see docs/load.md.

import { messageOf } from "../../src/core/failure.ts";
import { Teardown } from "../../src/host/teardown.ts";
import { faults } from "./faults.ts";
import { load } from "./load.ts";
import { readOptions } from "./options.ts";

let teardown = new Teardown();

async function abandon(reason: unknown): Promise<never> {
  console.error(`The run stopped: ${messageOf(reason)}`);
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
