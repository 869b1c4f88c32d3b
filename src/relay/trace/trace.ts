import { randomBytes } from "node:crypto";
import { Failure } from "../../core/failure.ts";
import type { CloserLook, TraceReport } from "../../core/protocol/trace.ts";
import type { Root } from "../root.ts";
import { buildFailingRun, type FailingRun, type RunContext } from "./failing-run.ts";
import type { UnitRecord } from "./format.ts";
import { followCheckedValue } from "./origin.ts";
import type { Evidence } from "./ranking.ts";
import { maskSecrets } from "./secrets.ts";
import { chooseUnit, type Recorded } from "./session.ts";
import { showCall } from "./show-call.ts";
import { showFunction } from "./show-function.ts";
import { showOrigin } from "./show-origin.ts";
import { type Changes, findChanges, RecordedSources } from "./sources.ts";
import { Spectrum } from "./spectrum.ts";
import { hasFailed, summarise } from "./summary.ts";

/** Failed tests beyond these do not count towards the ranking. */
const COMPARED_FAILURES = 40;
/** Enough of a message to find it in the output. */
const OPENING_CHARS = 30;

/** A recorded run, and the answers about it. It is held in memory, and never leaves the machine whole. */
export class Trace {
  readonly id = randomBytes(6).toString("hex");
  readonly #recorded: Recorded;
  readonly #sources: RecordedSources;
  readonly #changes: Changes;
  readonly #mask: (text: string) => string;
  readonly #runs = new Map<UnitRecord, FailingRun>();
  #test: string | undefined;
  #lastId = 0;

  static async from(root: Root, recorded: Recorded): Promise<Trace> {
    const { units, functions } = recorded.recording;
    const segments = units.flatMap((unit) => unit.segments);
    const keys = new Set(segments.flatMap(({ file = "", coverage }) => [file, ...Object.keys(coverage)]));
    const ran = [...keys].flatMap((key) => functions.get(key) ?? []);
    const printed = [...new Set([...functions.values()].map(({ path }) => path))].filter((path) =>
      recorded.printed.includes(path),
    );
    const [sources, changes] = await Promise.all([
      RecordedSources.read(root, new Set([...ran.map(({ path }) => path), ...printed])),
      findChanges(root, [...new Set(ran.flatMap(({ isTest, path }) => (isTest ? [] : path)))]),
    ]);
    return new Trace(recorded, sources, changes);
  }

  private constructor(recorded: Recorded, sources: RecordedSources, changes: Changes) {
    this.#recorded = recorded;
    this.#sources = sources;
    this.#changes = changes;
    this.#mask = maskSecrets(recorded.recording);
  }

  /** The redacted part of the output that explains a failure. */
  get printed(): string | undefined {
    return hasFailed(this.#recorded.outcome) ? this.#mask(this.#recorded.recognition.redacted) : undefined;
  }

  /** The failing test that an earlier call chose stays chosen. */
  answer({ test, ...look }: CloserLook): TraceReport {
    this.#test = test ?? this.#test;
    return { trace_id: this.id, ...this.#show(look, this.#gatherEvidence()) };
  }

  #show({ function: name, call, origin }: CloserLook, evidence: Evidence | undefined): TraceReport {
    const requireEvidence = (): Evidence => {
      if (evidence) return evidence;
      throw new Failure("not_found", "This trace has no failure whose calls could be looked at.");
    };
    if (call !== undefined) return showCall(call, requireEvidence());
    if (name !== undefined) return showFunction(name, requireEvidence());
    if (origin !== undefined) return showOrigin(origin, requireEvidence());
    return summarise({ ...this.#recorded, sources: this.#sources, mask: this.#mask, test: this.#test }, evidence);
  }

  #gatherEvidence(): Evidence | undefined {
    const { recording } = this.#recorded;
    const unit = chooseUnit(recording, this.#test);
    if (!unit) return undefined;
    const run = this.#buildRun(unit);
    const failed = recording.units.filter((other) => other !== unit && other.name !== undefined && other.hasFailed);
    const others = failed.slice(0, COMPARED_FAILURES).map((other) => this.#buildRun(other));
    return {
      recording,
      run,
      runs: [...new Set([run, ...this.#runs.values()])],
      spectrum: new Spectrum(recording, [run, ...others]),
      checked: followCheckedValue(run, this.#sources.readLines),
      sources: this.#sources,
      changes: this.#changes,
    };
  }

  /** Built once for each unit, so that calls keep their numbers between answers. */
  #buildRun(unit: UnitRecord): FailingRun {
    const { recording, outcome } = this.#recorded;
    const context: RunContext = {
      recording,
      since: outcome.sentAt,
      readLines: this.#sources.readLines,
      nextId: () => ++this.#lastId,
      findThrower: () => this.#findThrower(unit),
    };
    const run = this.#runs.get(unit) ?? buildFailingRun(unit, context);
    this.#runs.set(unit, run);
    return run;
  }

  #findThrower({ error }: UnitRecord): ReturnType<RunContext["findThrower"]> {
    const opening = error?.message.slice(0, OPENING_CHARS);
    const reported = this.#recorded.recognition.errors.find(({ message }) => opening && message.startsWith(opening));
    const { file = "", line = 0 } = reported?.frames[0] ?? {};
    const printed = `/${file.replaceAll("\\", "/")}`;
    const [func] = [...this.#recorded.recording.functions.values()]
      .filter((each) => !each.isTest && each.line <= line && line <= each.endLine && printed.endsWith(`/${each.path}`))
      .sort((a, b) => b.line - a.line);
    return func && { func, line };
  }
}
