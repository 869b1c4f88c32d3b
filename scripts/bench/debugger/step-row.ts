import { spawn } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TargetState } from "../../../src/core/protocol/debugging.ts";
import { freePort } from "../../../test/support/free-port.ts";
import { IS_TINY, median, percentile, type Row, timed } from "../figures.ts";
import type { Answer, Call } from "./answers.ts";
import type { Bench } from "./bench.ts";
import { withRelay } from "./dejabug.ts";
import { deadline, succeeds, untilListening } from "./machine.ts";
import type { Peer } from "./peer-install.ts";
import { launchOf } from "./peer-launch.ts";
import { withPeer } from "./peer-session.ts";
import { PEER_PROGRAM, type StepProgram } from "./step-programs.ts";

const WARM_UP = 20;
const STEPS = IS_TINY ? 5 : 200;
const TARGET_MS = 15;

export const STEPS_LEGEND = `${STEPS} calls of step_over after ${WARM_UP} to warm up, timed at the client. The target is a p50 under ${TARGET_MS} ms. The round trip is
a remove_breakpoint with none to remove, through the same gateway and relay, after each step. Dejabug's step answers with the source,
stack and locals, and goes over HTTP and a WebSocket; the peer's answers with the source, over stdio.`;

function write({ files }: StepProgram, scratch: string): string {
  const root = mkdtempSync(join(scratch, "steps-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
  return root;
}

function cells(all: number[]): Row {
  const times = all.slice(WARM_UP);
  return { "step p50 ms": median(times).toFixed(1), "step p95 ms": percentile(times, 0.95).toFixed(1) };
}

/** A step that did not land would be timed as a fast one. */
function expectPause({ structured, text }: Answer, file: string): void {
  const state = TargetState.parse(structured);
  if (state.state !== "paused" || state.file !== file) throw new Error(`not paused in ${file}: ${text}`);
}

async function step({ name, at }: StepProgram, call: Call, start: Record<string, unknown>): Promise<Row> {
  await call("reset", start);
  await call("set_breakpoint", at);
  expectPause(await call("resume", {}), at.file);
  await call("remove_breakpoint", {});

  const steps: number[] = [];
  const trips: number[] = [];
  while (steps.length < WARM_UP + STEPS) {
    const { ms, result } = await timed(() => call("step_over", {}));
    expectPause(result, at.file);
    steps.push(ms);
    trips.push((await timed(() => call("remove_breakpoint", {}))).ms);
  }
  await call("stop", {});

  const [p50, trip] = [median(steps.slice(WARM_UP)), median(trips.slice(WARM_UP))];
  return {
    program: name,
    ...cells(steps),
    "round trip p50 ms": trip.toFixed(1),
    "step / round trip": (p50 / trip).toFixed(1),
    "within target": p50 < TARGET_MS ? "yes" : "no",
  };
}

export async function stepRow(program: StepProgram, { gateway, env, scratch }: Bench): Promise<Row> {
  const { setup, command, at } = program;
  const root = write(program, scratch);
  if (setup && !succeeds(setup, env, root)) return { program: program.name, note: `skipped: \`${setup}\` failed` };

  return withRelay(gateway, root, env, async (call) => {
    if (command) return step(program, call, { target: { command } });
    const port = await freePort();
    const child = spawn("node", [`--inspect-brk=127.0.0.1:${port}`, at.file], { cwd: root, env, stdio: "ignore" });
    try {
      await untilListening(port, deadline(20_000));
      return await step(program, call, { attach: { port } });
    } finally {
      child.kill("SIGKILL");
    }
  });
}

export function peerStepRow(peer: Peer, { env, scratch }: Bench): Promise<Row> {
  const { name, command, at } = PEER_PROGRAM;
  const root = write(PEER_PROGRAM, scratch);
  return withPeer(peer, env, 180_000, async (session) => {
    await session.start(launchOf(command, root), root, { file: join(root, at.file), line: at.line });
    if (!(await session.pauses())) throw new Error("ended without stopping");
    await session.insist("clear_breakpoints");
    const steps: number[] = [];
    while (steps.length < WARM_UP + STEPS) {
      const { ms, result } = await timed(() => session.insist("step_over"));
      if (!result.text.includes(at.file)) throw new Error(`not paused in ${at.file}: ${result.text}`);
      steps.push(ms);
    }
    return { program: name, ...cells(steps) };
  });
}
