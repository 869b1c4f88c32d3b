// npm run bench -- debugger [filter] [--runs N]
//
// Figures are medians at an MCP client, through the gateway and a relay. The peer is told the file, line and variable,
// and gets the better of a breakpoint and a logpoint on a plain launch. The filter is part of a job's name, or of a
// name in the second table such as "step Go". "step" is that whole table. PEER_NODE names a Node for the peer, and
// PEER_TRACE=1 prints every call to it.

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { launchGateway } from "../../../test/support/gateway.ts";
import { IS_TINY, markdown, type Row, reasonOf } from "../figures.ts";
import type { Bench } from "./bench.ts";
import { jobs } from "./job.ts";
import { JOBS_LEGEND, jobRow } from "./job-row.ts";
import { interrupted, sharedEnv } from "./machine.ts";
import { installPeer, type Peer } from "./peer-install.ts";
import { PEER_PROGRAM, STEP_PROGRAMS } from "./step-programs.ts";
import { peerStepRow, STEPS_LEGEND, stepRow } from "./step-row.ts";

const { values, positionals } = parseArgs({
  options: { runs: { type: "string", default: IS_TINY ? "1" : "5" } },
  allowPositionals: true,
});
const runs = Number(values.runs);
const isWanted = (name: string): boolean => !positionals.length || positionals.some((part) => name.includes(part));
const wantedJobs = jobs.filter(({ name }) => isWanted(name)).slice(0, IS_TINY ? 1 : undefined);
const wantedSteps = STEP_PROGRAMS.filter(({ name }) => isWanted(`step ${name}`)).slice(0, IS_TINY ? 1 : undefined);
const wantsPeerStep = isWanted(`step ${PEER_PROGRAM.name}`);
if (!Number.isInteger(runs) || runs < 1) refuse("--runs takes a whole number from 1.");
if (!wantedJobs.length && !wantedSteps.length && !wantsPeerStep) refuse("The filter matches no job and no step.");

function refuse(why: string): never {
  console.error(why);
  process.exit(2);
}

interface Measurement {
  name: string;
  measure(): Promise<Row>;
}

/** One measurement that fails does not cost the others. */
async function printTable(title: string, subject: string, legend: string, measurements: Measurement[]): Promise<void> {
  const rows: Row[] = [];
  for (const { name, measure } of measurements) {
    console.error(`${name}…`);
    const row = await measure().catch((error) => {
      process.exitCode = 1;
      return { [subject]: name, note: `failed: ${reasonOf(error)}` };
    });
    if (interrupted.aborted) break;
    rows.push(row);
  }
  if (rows.length) console.log(`\n## ${title}\n\n${markdown(rows)}\n\n${legend}`);
}

async function printTables(bench: Bench): Promise<void> {
  const probes = wantedJobs.map((job) => ({ name: job.name, measure: () => jobRow(job, bench) }));
  await printTable(`To the value (runs: ${runs})`, "job", JOBS_LEGEND, probes);
  if (interrupted.aborted) return;

  const { peer } = bench;
  const steps = wantedSteps.map((program) => ({ name: program.name, measure: () => stepRow(program, bench) }));
  if (peer && wantsPeerStep) steps.push({ name: PEER_PROGRAM.name, measure: () => peerStepRow(peer, bench) });
  await printTable("A step", "program", STEPS_LEGEND, steps);
}

console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.versions.node}`);
let peer: Peer | undefined;
try {
  peer = installPeer();
  console.log(`The peer is ${peer.title}.`);
} catch (error) {
  console.log(`The peer was skipped: ${reasonOf(error)}`);
}

const gateway = await launchGateway({ DEJABUG_RATE_LIMIT: "none" });
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-bench-")));
try {
  await printTables({ gateway, peer, env: sharedEnv(scratch), scratch, runs });
} finally {
  await gateway.remove();
  rmSync(scratch, { recursive: true, force: true });
}
if (interrupted.aborted) process.exitCode = 130;
