import { randomBytes } from "node:crypto";
import { quote } from "../../core/debug/quote.ts";
import { recognise } from "../../core/errors/recognise.ts";
import type { Recognition } from "../../core/errors/recognition.ts";
import { Failure } from "../../core/failure.ts";
import type { CloserLook, TracedFailure, TraceReport } from "../../core/protocol/trace.ts";
import { counted } from "../../core/text/counted.ts";
import type { Root } from "../root.ts";
import { type Changes, findChanges } from "./changes.ts";
import { followCheckedValue } from "./checked-value.ts";
import { type Subject, showCall, showFunction } from "./closer.ts";
import { describeValue } from "./describe.ts";
import { buildFailingRun, type FailingRun, findLine, isRelevant } from "./failing-run.ts";
import type { Snapshot, UnitRecord } from "./format.ts";
import type { Func } from "./recording.ts";
import { maskSecrets } from "./secrets.ts";
import { chooseUnit, type Recorded } from "./session.ts";
import { showOrigin } from "./show-origin.ts";
import type { Evidence } from "./signals.ts";
import { Sources } from "./sources.ts";
import { Spectrum } from "./spectrum.ts";
import { readStatement } from "./statements.ts";
import { tellStory } from "./story.ts";
import { chooseSuspects, describeSuspect, rankFunctions, standsOut } from "./suspects.ts";

const CHARS = { message: 360, value: 200, test: 160, body: 300 };
const OTHER_FAILURES = 4;
/** Failed tests beyond these do not count towards the ranking. */
const COMPARED_FAILURES = 40;
const NOTHING_RECORDED =
  "No call of the project's own JavaScript, TypeScript or Python was recorded. For Go, C, C++ or Rust, use debug_probe.";

/** A recorded run, and the answers about it. It is held in memory, and never leaves the machine whole. */
export class Trace {
  readonly id = randomBytes(6).toString("hex");
  readonly #recorded: Recorded;
  readonly #sources: Sources;
  readonly #changes: Changes;
  readonly #mask: (text: string) => string;
  readonly #recognition: Recognition;
  readonly #runs = new Map<UnitRecord, FailingRun>();
  #test: string | undefined;
  #lastId = 0;

  static async from(root: Root, recorded: Recorded): Promise<Trace> {
    const { units, functions } = recorded.recording;
    const keys = units.flatMap(({ segments }) =>
      segments.flatMap(({ file = "", coverage }) => [file, ...Object.keys(coverage)]),
    );
    const ran = [...new Set(keys)].flatMap((key) => functions.get(key) ?? []);
    const printed = new Set(
      [...new Set([...functions.values()].map(({ path }) => path))].filter((path) => recorded.printed.includes(path)),
    );
    const own = new Set(ran.filter(({ isTest }) => !isTest).map(({ path }) => path));
    const [sources, changes] = await Promise.all([
      Sources.read(root, new Set([...ran.map(({ path }) => path), ...printed])),
      findChanges(root, [...own]),
    ]);
    return new Trace(recorded, sources, changes);
  }

  private constructor(recorded: Recorded, sources: Sources, changes: Changes) {
    this.#recorded = recorded;
    this.#sources = sources;
    this.#changes = changes;
    this.#mask = maskSecrets(recorded.recording);
    this.#recognition = recognise(recorded.printed);
  }

  /** The redacted part of the output that explains a failure. */
  get printed(): string | undefined {
    return this.#hasFailed ? this.#recognition.redacted : undefined;
  }

  /** The failing test that an earlier call chose stays chosen. */
  answer({ test, function: name, call, origin }: CloserLook): TraceReport {
    this.#test = test ?? this.#test;
    const evidence = this.gatherEvidence();
    if (name === undefined && call === undefined && origin === undefined) return this.#summarise(evidence);
    if (!evidence) throw new Failure("not_found", "This trace holds no calls to look at.");
    const { run, spectrum } = evidence;
    const runs = [run, ...[...this.#runs.values()].filter((other) => other !== run)];
    const subject: Subject = {
      recording: this.#recorded.recording,
      runs,
      ranked: rankFunctions(evidence),
      spectrum,
      sources: this.#sources,
    };
    const view =
      call !== undefined
        ? showCall(call, subject)
        : name !== undefined
          ? showFunction(name, subject)
          : showOrigin(origin ?? "", subject);
    return { trace_id: this.id, ...view, notes: view.notes?.length ? view.notes : undefined };
  }

  gatherEvidence(): Evidence | undefined {
    const { recording, sentAt } = this.#recorded;
    const unit = chooseUnit(recording, this.#test);
    if (!unit) return undefined;
    const { readLines } = this.#sources;
    const surroundings = {
      recording,
      readLines,
      nextId: () => ++this.#lastId,
      since: sentAt,
      findThrower: (each: UnitRecord) => this.#findThrower(each),
    };
    const failedTests = recording.units.filter(({ name, hasFailed }) => name !== undefined && hasFailed);
    const runs = [...new Set([unit, ...failedTests.slice(0, COMPARED_FAILURES)])].map((each) => {
      const run = this.#runs.get(each) ?? buildFailingRun(each, surroundings);
      this.#runs.set(each, run);
      return run;
    });
    const [run] = runs;
    if (!run) return undefined;
    const [spectrum, checked] = [new Spectrum(recording, runs), followCheckedValue(run, readLines)];
    return {
      run,
      spectrum,
      checked,
      readLines,
      changes: this.#changes,
      passedNames: recording.passed.map(({ name }) => name),
    };
  }

  #findThrower({ error }: UnitRecord): { func: Func; line: number } | undefined {
    const opening = error?.message.slice(0, 30);
    const [frame] =
      this.#recognition.errors.find(({ message }) => opening && message.startsWith(opening))?.frames ?? [];
    const line = frame?.line ?? 0;
    const printed = `/${frame?.file.replaceAll("\\", "/")}`;
    const [func] = [...this.#recorded.recording.functions.values()]
      .filter((each) => !each.isTest && each.line <= line && line <= each.endLine && printed.endsWith(`/${each.path}`))
      .sort((a, b) => b.line - a.line);
    return func && { func, line };
  }

  get #hasFailed(): boolean {
    const { status, code, trigger } = this.#recorded.outcome;
    return status === "exited" ? code !== 0 : status === "timed_out" || (trigger?.status ?? 500) >= 400;
  }

  #summarise(evidence: Evidence | undefined): TraceReport {
    const { outcome, recording, tail } = this.#recorded;
    const { status, code, trigger } = outcome;
    const isPassedTestRun = !this.#hasFailed && recording.passed.length > 0 && !evidence?.run.unit.hasFailed;
    const shown = isPassedTestRun ? undefined : evidence;
    const ranked = shown ? rankFunctions(shown) : [];
    const suspects = chooseSuspects(ranked);
    const run = shown?.run;
    const testCode =
      run?.statements
        .filter(isRelevant)
        .map(({ text }) => text)
        .join(" ") ?? "";
    const others = recording.units.filter((unit) => unit !== run?.unit && unit.name !== undefined && unit.hasFailed);
    const notes = [
      isPassedTestRun &&
        `${counted(recording.passed.length, "test")} passed and none failed, so there is nothing to explain.`,
      !isPassedTestRun &&
        ranked.length === 0 &&
        (run?.unit.name
          ? "The failing test ran none of the project's functions before it failed. Look at the test, and at the data that it imports."
          : NOTHING_RECORDED),
      ranked.length > 0 && !standsOut(ranked) && "Nothing stands out, so take these suspects as places to start.",
      this.#test !== undefined &&
        !run?.unit.name?.includes(this.#test) &&
        `No test that failed has "${quote(this.#test, 80)}" in its name.`,
      run?.unit.isComplete === false &&
        "This test was recorded only in part. Trace it alone, or name it as test with the command.",
      recording.isCut && "The run recorded more than is read, so some tests were left out. Run fewer.",
    ].filter((note) => typeof note === "string");
    const [first] = suspects;
    return {
      status,
      exit_code: code,
      trace_id: this.id,
      failure: this.#hasFailed || run?.unit.hasFailed ? this.#describeFailure(run) : null,
      suspects: shown ? suspects.map((suspect, rank) => describeSuspect(suspect, rank, shown, this.#sources)) : [],
      calls: shown ? tellStory(shown.run, suspects, ranked, shown.checked, new Set(testCode.match(/[\w$]+/g))) : [],
      other_failures:
        others.length > 0
          ? [
              ...others.slice(0, OTHER_FAILURES).map(({ name = "" }) => this.#quote(name, CHARS.test)),
              ...(others.length > OTHER_FAILURES ? [`…+${others.length - OTHER_FAILURES}`] : []),
            ]
          : undefined,
      trigger: trigger && { ...trigger, body: trigger.body && this.#quote(trigger.body, CHARS.body) },
      output: run?.unit.name === undefined && !isPassedTestRun ? this.#mask(tail) || undefined : undefined,
      notes: notes.length > 0 ? notes : undefined,
      next:
        first && "To look closer, pass traceId with a call's number, a function's name, or the origin of a variable.",
    };
  }

  #describeFailure(run: FailingRun | undefined): TracedFailure {
    const { status, trigger } = this.#recorded.outcome;
    const { error, failed, stack = [], unit } = run ?? {};
    const [thrower] = stack;
    const isInTest = failed?.path !== undefined && (unit?.name !== undefined || (!thrower && error !== undefined));
    const [file, line] = isInTest ? [failed.path, failed.line] : [thrower?.func.path, thrower && findLine(thrower)];
    const ending =
      status === "timed_out"
        ? "It ran out of time."
        : trigger?.status
          ? `The server answered ${trigger.status}.`
          : undefined;
    const thrown = thrower?.threw && describeValue("", thrower.threw, CHARS.message);
    const message = error
      ? `${error.type}: ${error.message.replace(/\s*\n\s*/g, " ")}`
      : ending
        ? [ending, thrown].join(" ")
        : this.#recognition.errors[0].headline;
    const compared = (value: Snapshot | undefined): string | undefined =>
      value && describeValue("", value, CHARS.value);
    const differs = JSON.stringify(error?.actual) !== JSON.stringify(error?.expected);
    return {
      test: unit?.name === undefined ? undefined : this.#quote(unit.name, CHARS.test),
      file,
      line,
      code: file && line ? this.#sources.show(file, line, CHARS.value, readStatement) : undefined,
      error: this.#quote(message, CHARS.message),
      actual: differs ? compared(error?.actual) : undefined,
      expected: differs ? compared(error?.expected) : undefined,
    };
  }

  #quote(text: string, chars: number): string {
    return quote(this.#mask(text), chars);
  }
}
