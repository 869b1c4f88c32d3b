import { type Recognition, recognise } from "../../core/errors/recognise.ts";
import type { ErrorKey } from "../../core/memory/error-key.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { VisibleFiles } from "../debug/visible-files.ts";
import { withVirtualenv } from "../proof/execute.ts";
import { noteIfFailed } from "../proof/watch.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { Output } from "../run/output.ts";
import { narrowCommand } from "../runners/failed-tests.ts";
import { findTestRun } from "../runners/index.ts";
import type { UnitRecord } from "./format.ts";
import { removeInsertions } from "./node/insertions.ts";
import { type RecordedRun, type Recording, type RecordOptions, record } from "./record.ts";

interface TraceRequest extends Pick<RecordOptions, "command" | "trigger" | "timeoutMs" | "signal"> {
  root: Root;
  /** Part of the name of the failed test to explain. By default, the first. */
  test: string | undefined;
  pasted?: ErrorKey | undefined;
  /** Asked before each further run. */
  mayRepeat(): Promise<boolean>;
}

export interface Recorded extends RecordedRun {
  /** What the command printed, which is not yet redacted. */
  printed: string;
  recognition: Recognition;
  /** The redacted end of the output. */
  tail: string;
}

const TAIL_CHARS = 900;

/**
 * Records a command. One run is enough, unless the failing test exceeded the limits for recording every test. Then that
 * test is run again, alone if its runner allows, and the first run supplies the passing tests.
 */
export async function recordFailure(request: TraceRequest): Promise<Recorded> {
  const { root, test, trigger } = request;
  const [startedAt, isTestRun] = [Date.now(), (await findTestRun(root, request.command)) !== undefined];
  const command = await withVirtualenv(root, request.command);
  const debugged = { ...request, command, visibleFiles: new VisibleFiles(root) };
  const output = new Output();
  const first = await record({ ...debugged, output, tests: [], recordsProcess: !isTestRun || trigger !== undefined });
  const printed = removeInsertions(output.whole);
  const recognition = recognise(printed);
  const recorded = { ...first, printed, recognition, tail: removeInsertions(output.tail(TAIL_CHARS)) };
  const noted = noteIfFailed(root, request.command, first.outcome, recognition, startedAt, request.pasted);

  const unit = first.outcome.code ? chooseUnit(first.recording, test) : undefined;
  const again = unit && !unit.isComplete && !trigger ? await recordAgain(debugged, unit, recognition) : undefined;
  await noted;
  const functions = new Map([...(again?.recording.functions ?? []), ...first.recording.functions]);
  const units = first.recording.units.flatMap((each) => (again && each === unit ? again.units : each));
  // When no test failed, as when a file did not load, whatever else the runner's processes ran explains nothing.
  const isUnexplained = isTestRun && first.outcome.status === "exited" && units.every(({ name }) => name === undefined);
  const kept = isUnexplained ? units.filter((each) => threwPrintedError(each, printed)) : units;
  return { ...recorded, recording: { ...first.recording, functions, units: kept } };
}

function threwPrintedError({ calls }: UnitRecord, printed: string): boolean {
  const messages = calls.flatMap(({ threw }) => threw?.text.replace(/^[\w.]+: /, "") ?? []);
  const openings = new Set(messages.map((message) => message.split("\n", 1)[0]?.slice(0, 40)));
  return [...openings].some((opening) => opening && printed.includes(opening));
}

/** The failed test to explain or, with none, the thread that failed or ran most of the project's code. */
export function chooseUnit({ units }: Recording, test: string | undefined): UnitRecord | undefined {
  const tests = units
    .filter(({ name }) => name !== undefined)
    .sort((a, b) => Number(b.hasFailed) - Number(a.hasFailed));
  const named = tests.find(({ name }) => name === test) ?? tests.find(({ name }) => test && name?.includes(test));
  const threads = units.filter(
    ({ name, callCount, hasFailed, isComplete }) => name === undefined && (callCount > 0 || hasFailed || !isComplete),
  );
  const crashed = threads.find(({ hasFailed }) => hasFailed);
  return named ?? tests[0] ?? crashed ?? threads.sort((a, b) => b.callCount - a.callCount)[0];
}

async function recordAgain(
  request: TraceRequest & Pick<RecordOptions, "visibleFiles">,
  unit: UnitRecord,
  recognition: Recognition,
): Promise<{ recording: Recording; units: UnitRecord[] } | undefined> {
  const { name } = unit;
  const lastName = name?.split(/ > |::/).at(-1);
  const errors = selectFailingErrors(recognition.errors);
  const reported = errors.filter(({ testName }) => lastName && testName?.endsWith(lastName));
  const narrowed = await narrowCommand(request.root, request.command, reported);
  const commands: Command[] = narrowed ? [narrowed, request.command] : [request.command];
  for (const command of commands) {
    if (request.signal.aborted || !(await request.mayRepeat())) break;
    const chosen = { tests: name === undefined ? [] : [name], recordsProcess: name === undefined };
    const { recording } = await record({ ...request, ...chosen, command, output: new Output() });
    // Another failure, such as a timeout that recording caused, would explain nothing.
    const same = recording.units.find((each) => each.name === name && each.error?.type === unit.error?.type);
    if (!same) continue;
    const others = recording.units.filter((each) => each !== same && each.name === undefined);
    return { recording, units: [same, ...others] };
  }
  return undefined;
}
