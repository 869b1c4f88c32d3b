import type { PerfReport, Seen } from "../core/protocol/browser.ts";
import type { RunReport } from "../core/protocol/debugging.ts";
import type { OutputOf } from "../core/protocol/operations.ts";
import type { Trials, Verification } from "../core/protocol/proof.ts";
import { Capture } from "./capture/capture.ts";
import type { CapturedRun } from "./capture/run.ts";
import { SourceLines } from "./debug/source-lines.ts";
import { Targets } from "./debug/targets/targets.ts";
import type { Grants } from "./grants/grants.ts";
import { History } from "./history.ts";
import { BackgroundProver } from "./proof/background.ts";
import type { Root } from "./root.ts";
import { Jobs } from "./run/jobs.ts";
import type { Served } from "./served.ts";
import { Traces } from "./trace/traces.ts";

/** A served folder, with what its owner allows and whatever is running in it. */
export class Checkout {
  readonly root: Root;
  readonly grants: Grants;
  readonly history = new History();
  /** Tells the owner something, on this machine only. */
  readonly say: (line: string) => void;
  /** Tells the owner of something done on the gateway's behalf, and keeps it for their dashboard. */
  readonly report: (line: string) => void;
  readonly sources: SourceLines;
  readonly probes: Jobs<RunReport>;
  readonly recordings: Jobs<OutputOf<"trace">>;
  readonly traces = new Traces();
  readonly verifications: Jobs<Verification>;
  readonly background: BackgroundProver;
  readonly trials: Jobs<Trials>;
  readonly runs: Jobs<CapturedRun>;
  readonly views: Jobs<Seen>;
  readonly measurements: Jobs<PerfReport>;
  readonly installs: Jobs<{ success: boolean; message: string }>;
  readonly targets: Targets;
  readonly capture: Capture;
  /** Set by `dejabug serve`. */
  served: Served | undefined;

  constructor(root: Root, grants: Grants, say: (line: string) => void) {
    this.root = root;
    this.grants = grants;
    this.say = say;
    this.report = (line) => {
      this.history.add(line);
      say(line);
    };
    this.sources = new SourceLines(root);
    this.probes = new Jobs(root);
    this.recordings = new Jobs(root);
    this.verifications = new Jobs(root);
    this.background = new BackgroundProver(root, grants, this.report);
    this.trials = new Jobs(root);
    this.runs = new Jobs(root);
    this.views = new Jobs(root);
    this.measurements = new Jobs(root);
    this.installs = new Jobs(root);
    this.targets = new Targets(root, this.report);
    this.capture = new Capture(root);
  }

  async close(): Promise<void> {
    const { probes, recordings, verifications, background, trials, runs, views, measurements, installs, targets } =
      this;
    const parts = [probes, recordings, verifications, background, trials, runs, views, measurements, installs, targets];
    await Promise.all(parts.map((part) => part.close()));
  }
}
