import { quote } from "../../../core/debug/quote.ts";
import { within } from "../../root.ts";
import { conditionErrors, movedNote } from "../why-not.ts";
import type { Culprit } from "./culprit.ts";
import { CAPS } from "./findings.ts";
import { leadsIn } from "./leads.ts";
import type { Run } from "./report.ts";

const NOTES = 5;
const NOTE_CHARS = 400;

/** What a report's reader should know, and could not tell from the values. */
export async function notesOn(run: Run, culprit: Culprit | undefined, hasFailed: boolean): Promise<string[]> {
  const { findings, probes, outcome } = run;
  const leads = hasFailed ? await leadsOf(run, culprit) : [];
  const onProbes = probes.flatMap(({ breakpoint }) => {
    const at = `${breakpoint.spec.label}:${breakpoint.spec.line}`;
    const errors = breakpoint.hits > 0 && conditionErrors(breakpoint);
    const isCapped = breakpoint.hits >= CAPS.hits;
    return [
      movedNote(breakpoint),
      errors && `${at}: ${errors}`,
      isCapped && `${at} was not watched after ${CAPS.hits} hits. A condition can pick out later ones.`,
    ];
  });
  return [
    culprit?.isGuess && "The output does not name this exception. It is the last that was thrown, and was caught.",
    leads.length > 0 &&
      `The trace also names ${leads.join(" and ")}, where no values could be read. Put a probe there.`,
    outcome.status === "timed_out" && "It was still running at timeoutMs, and was killed.",
    ...onProbes,
    ...[...findings.notes].slice(0, NOTES).map((note) => quote(note, NOTE_CHARS)),
  ].filter((note) => typeof note === "string");
}

function leadsOf({ root, command, output, findings, probes }: Run, culprit: Culprit | undefined): Promise<string[]> {
  // A trace in generated lines cannot be compared with frames, and a sure exception needs only its awaiting callers.
  const printed = culprit?.exception.frames.length && !culprit.isGuess ? asyncFramesIn(output.whole) : output.whole;
  const probed = probes.map(({ breakpoint: { spec } }) => ({ path: spec.label, line: spec.line }));
  const known = [...findings.throws.flatMap(({ frames }) => frames), ...probed];
  return printed.trim() ? leadsIn(printed, root, within(root.path, command.cwd) ?? "", known) : Promise.resolve([]);
}

function asyncFramesIn(printed: string): string {
  const frames = printed.split("\n").filter((line) => /^\s+at async /.test(line));
  return frames.length > 0 ? ["Error", ...frames].join("\n") : "";
}
