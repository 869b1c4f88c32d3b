import { ProbeRuns } from "./debug/probe/runs.ts";
import { SourceLines } from "./debug/source-lines.ts";
import { Targets } from "./debug/targets/targets.ts";
import type { Grants } from "./grants/grants.ts";
import type { Root } from "./root.ts";

/** A served folder, with what its owner allows and whatever is running in it. */
export class Checkout {
  readonly root: Root;
  readonly grants: Grants;
  /** Tells the owner of something done on the gateway's behalf. */
  readonly report: (line: string) => void;
  readonly sources: SourceLines;
  readonly probes: ProbeRuns;
  readonly targets: Targets;

  constructor(root: Root, grants: Grants, report: (line: string) => void) {
    this.root = root;
    this.grants = grants;
    this.report = report;
    this.sources = new SourceLines(root);
    this.probes = new ProbeRuns(root);
    this.targets = new Targets(root, report);
  }

  async close(): Promise<void> {
    await Promise.all([this.probes.close(), this.targets.close()]);
  }
}
