import { previewAll } from "../../../core/debug/preview.ts";
import { quote } from "../../../core/debug/quote.ts";
import { getErrorMessage } from "../../../core/failure.ts";
import type { TargetState } from "../../../core/protocol/debugging.ts";
import { describeConditionErrors, explainNoHits } from "../breakpoint.ts";
import type { Frame, Halt } from "../debuggee.ts";
import { CAPS } from "../probe/findings.ts";
import type { SourceLines } from "../source-lines.ts";
import { formatBreakpointPlace } from "./breakpoint-list.ts";
import type { Target } from "./targets.ts";

const CHARS = { locals: 1_600, output: 1_500, message: 600 };

/** All that a caller needs to know of a target now, so that a pause takes no second call. */
export async function describeTarget(target: Target, sources: SourceLines): Promise<TargetState> {
  const halt = target.show();
  const { name, ending, othersHalted } = target;
  const debuggee = await target.debuggee;
  const { all, active } = target.opening.breakpoints;
  const { notes: onPause = [], ...pause } = halt ? await describePause(halt, sources) : {};
  const notHit = all
    .filter(({ hits }) => hits === 0 && !halt)
    .map((each) => ({
      breakpoint_id: each.spec.id,
      at: formatBreakpointPlace(each),
      why_not: explainNoHits(each, ending !== undefined),
    }));

  const notes = [
    ...onPause,
    othersHalted > 0 && `${othersHalted} more paused in other threads or processes, to be shown when this one goes on.`,
    ...all.map(
      (each) => (halt || each.hits > 0) && each.timesThrew > 0 && `${each.spec.id}: ${describeConditionErrors(each)}`,
    ),
    ...all.map((each) => !active.includes(each) && `${each.spec.id} logged ${CAPS.hits} times, and is now silent.`),
    ...debuggee.caveats().map((caveat) => quote(caveat, CHARS.message)),
  ].filter((note) => typeof note === "string");
  return {
    name,
    state: halt ? "paused" : ending ? "exited" : "running",
    ...pause,
    exit_code: ending?.code,
    signal: ending?.signal,
    not_hit: notHit.length > 0 ? notHit : undefined,
    logs: target.logs.take(),
    output: debuggee.output.takeNewLines(CHARS.output) || undefined,
    notes: notes.length > 0 ? notes : undefined,
  };
}

async function describePause(halt: Halt, sources: SourceLines): Promise<Partial<TargetState>> {
  const { reason, breakpoints, thrown, frames, thread } = halt;
  const why = {
    reason,
    breakpoint_id: breakpoints[0]?.spec.id,
    exception: thrown && {
      className: quote(thrown.type, 80),
      description: quote(`${thrown.type}: ${thrown.message}`, CHARS.message),
    },
  };
  const [top] = frames;
  if (!top) return { ...why, thread };

  const mentioned = await sources.listNamesNear(top);
  const read = await halt.locals(0, mentioned).then(
    (locals) => ({ locals: previewAll(locals, CHARS.locals, mentioned) }),
    (error: unknown) => ({
      notes: [`Its variables could not be read. ${quote(getErrorMessage(error), CHARS.message)}`],
    }),
  );
  const deeper = frames.length > CAPS.frames ? [`… ${frames.length - CAPS.frames} more`] : [];
  return {
    ...why,
    file: top.path,
    line: top.line,
    lineNumber: top.line - 1,
    columnNumber: (top.column ?? 1) - 1,
    source: await sources.showAround(top),
    ...read,
    stack: [...frames.slice(0, CAPS.frames).map(formatFrame), ...deeper],
    thread,
  };
}

export function formatFrame({ name, path, line }: Frame, index: number): string {
  return `#${index} ${quote(name, 80)} ${path}:${line}`;
}
