import type { Bisection } from "../core/protocol/bisect.ts";
import type { PerfReport, Seen } from "../core/protocol/browser.ts";
import type { RunReport } from "../core/protocol/debugging.ts";
import type { OutputOf } from "../core/protocol/operations.ts";
import type { Trials, Verification } from "../core/protocol/proof.ts";
import { HISTORY, type RelayLogLine } from "../core/protocol/setup.ts";
import { redactCredentials } from "../core/redaction/redact.ts";
import { escapeInvisible, shorten } from "../core/text/printable.ts";
import { Capture } from "./capture/capture.ts";
import { SourceLines } from "./debug/source-lines.ts";
import { Targets } from "./debug/targets/targets.ts";
import type { Grants } from "./grants/grants.ts";
import { BackgroundProver } from "./proof/background.ts";
import type { Root } from "./root.ts";
import { Jobs } from "./run/jobs.ts";
import { Traces } from "./trace/traces.ts";

/** What `dejabug serve` is serving. A browser may open these origins, since the user started them. */
export interface Served {
  /** The proxy's, and the dev server's own. None until that listens. */
  origins(): string[];
  /** The page to open when a call names none: the dev server's first, through the proxy. */
  url(): string | undefined;
}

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
  readonly bisections: Jobs<Bisection>;
  readonly runs: Jobs<Exclude<OutputOf<"run_capture">, { status: "pending" }>>;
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
    this.bisections = new Jobs(root);
    this.runs = new Jobs(root);
    this.views = new Jobs(root);
    this.measurements = new Jobs(root);
    this.installs = new Jobs(root);
    this.targets = new Targets(root, this.report);
    this.capture = new Capture(root);
  }

  async close(): Promise<void> {
    const { probes, recordings, verifications, background, trials, runs, views, measurements, installs } = this;
    const jobs = [probes, recordings, verifications, background, trials, runs, views, measurements, installs];
    await Promise.all([...jobs, this.bisections, this.targets].map((part) => part.close()));
  }
}

/** Far more than is shown, so that a credential is still whole when it is looked for. */
const KEPT_CHARS = 8_000;

/** The last things done on the gateway's behalf. They are in memory only, and redacted as they leave. */
class History {
  #entries: { line: string; at: number; times: number }[] = [];

  add(whole: string): void {
    const line = whole.slice(0, KEPT_CHARS);
    // An agent that polls would otherwise push all else out.
    const before = this.#entries[0]?.line === line ? this.#entries.shift() : undefined;
    this.#entries.unshift({ line, at: Date.now(), times: (before?.times ?? 0) + 1 });
    this.#entries.splice(HISTORY.lines);
  }

  clear(): void {
    this.#entries = [];
  }

  list(): RelayLogLine[] {
    return this.#entries.map(({ line, at, times }) => ({
      line: shorten(escapeInvisible(redactCredentials(line)), HISTORY.chars),
      agoMs: Math.max(0, Date.now() - at),
      times,
    }));
  }
}
