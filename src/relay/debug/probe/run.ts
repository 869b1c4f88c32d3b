import { withinDeadline } from "../../../core/deadline.ts";
import { getErrorMessage } from "../../../core/failure.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import type { RunReport } from "../../../core/protocol/debugging.ts";
import { noteIfFailed } from "../../proof/watch.ts";
import type { Root } from "../../root.ts";
import type { Command } from "../../run/command.ts";
import { waitForEnd } from "../../run/process-tree.ts";
import type { Trigger } from "../../run/trigger.ts";
import { findAdapter, launchWithAdapter } from "../dap/index.ts";
import { activateVirtualenv } from "../dap/virtualenv.ts";
import type { Debuggee, Halt, Setup } from "../debuggee.ts";
import { type PythonAgent, preparePythonAgent } from "../python/agent.ts";
import type { SourceLines } from "../source-lines.ts";
import { launchNode } from "../v8/launch.ts";
import { Findings, type Probe, type Throw } from "./findings.ts";
import { HaltRecorder } from "./recorder.ts";
import { buildReport, type Outcome } from "./report.ts";

/** A server often logs an error, or throws one, just after it has answered. */
const SETTLE_MS = 150;
const PAUSE_MS = 1_000;
const PENDING_OUTPUT_CHARS = 600;

export interface ProbePlan {
  root: Root;
  command: Command;
  probes: Probe[];
  trigger: Trigger | undefined;
  timeoutMs: number;
  sources: SourceLines;
  /** The error that `debug_error` was given with this command. */
  pasted?: ErrorKey | undefined;
}

/** One command, run to its end under a debugger that never leaves it paused. */
export class ProbeRun {
  /** Settles once nothing of the command is left running. */
  readonly report: Promise<RunReport>;
  readonly #plan: ProbePlan;
  readonly #findings = new Findings();
  readonly #recorder: HaltRecorder;
  readonly #abandoned = new AbortController();
  #debuggee: Debuggee | undefined;
  #pythonAgent: PythonAgent | undefined;
  #onPaused: ((frames: Throw["frames"]) => void) | undefined;

  constructor(plan: ProbePlan) {
    this.#plan = plan;
    this.#recorder = new HaltRecorder(plan.probes, this.#findings, plan.sources);
    this.report = this.#run().finally(() => this.#pythonAgent?.remove());
  }

  get outputSoFar(): string | undefined {
    return this.#debuggee?.output.tail(PENDING_OUTPUT_CHARS) || undefined;
  }

  async abandon(): Promise<void> {
    this.#abandoned.abort();
    await this.report.catch(() => {});
  }

  async #run(): Promise<RunReport> {
    const startedAt = Date.now();
    const debuggee = await this.#launch();
    this.#debuggee = debuggee;
    const outcome = await this.#wait(debuggee).finally(() => debuggee.close());
    await this.#pythonAgent?.collect(this.#findings);
    for (const caveat of debuggee.caveats()) this.#findings.notes.add(caveat);
    const [report] = await Promise.all([
      buildReport({ ...this.#plan, outcome, findings: this.#findings, output: debuggee.output }),
      noteIfFailed(this.#plan.root, this.#plan.command, outcome, debuggee.output.whole, startedAt, this.#plan.pasted),
    ]);
    return report;
  }

  /** Node and Python are reached through the environment, so one command can start both, at any depth. */
  async #launch(): Promise<Debuggee> {
    const { root, probes } = this.#plan;
    const setup: Setup = {
      root,
      breakpoints: this.#recorder.watched,
      exceptions: "all",
      stopOnEntry: false,
      signal: this.#abandoned.signal,
      onHalt: (halt) => void this.#onHalt(halt),
      onTest: (test) => this.#findings.noteTest(test),
      onGone: () => {},
    };
    const adapter = await findAdapter(this.#plan.command);
    if (adapter && adapter.language !== "python") return launchWithAdapter(adapter, this.#plan.command, setup);

    // Only a Python command gets the virtualenv. Otherwise a file in the repository could replace any granted program.
    const command = adapter ? await activateVirtualenv(root, this.#plan.command) : this.#plan.command;
    this.#pythonAgent = await preparePythonAgent(root, command, probes);
    return launchNode({ ...command, env: { ...command.env, ...this.#pythonAgent.env } }, setup);
  }

  async #wait(debuggee: Debuggee): Promise<Outcome> {
    let runningAt: Outcome["runningAt"];
    const onTimeout = async (): Promise<void> => {
      runningAt = await this.#pauseAndReadFrames(debuggee);
    };
    const { signal } = this.#abandoned;
    const outcome = await waitForEnd(debuggee, { ...this.#plan, signal, settleMs: SETTLE_MS, onTimeout });
    return { ...outcome, runningAt };
  }

  #pauseAndReadFrames(debuggee: Debuggee): Promise<Throw["frames"] | undefined> {
    const paused = new Promise<Throw["frames"]>((resolve) => {
      this.#onPaused = resolve;
    });
    debuggee.pause().catch(() => {});
    return withinDeadline(paused, PAUSE_MS);
  }

  async #onHalt(halt: Halt): Promise<void> {
    try {
      const before = this.#recorder.watched.length;
      await this.#recorder.record(halt);
      const { watched } = this.#recorder;
      if (watched.length < before) await this.#debuggee?.setBreakpoints(watched);
      if (this.#recorder.isExhausted) await this.#debuggee?.setExceptions("uncaught");
      if (halt.frames.length > 0) this.#onPaused?.(await this.#recorder.readFrames(halt));
    } catch (error) {
      this.#findings.notes.add(`Some values could not be read. ${getErrorMessage(error)}`);
    }
    await halt.proceed("continue").catch(() => {});
  }
}
