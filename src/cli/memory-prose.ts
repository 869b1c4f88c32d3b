import type { Lookup } from "../core/memory/lookup.ts";
import type { MemoryState } from "../core/memory/record.ts";
import { printable } from "../core/text/printable.ts";
import { oneLine } from "./terminal.ts";

const STATE: Partial<Record<MemoryState, string>> = {
  confirmed: "This error has a fix",
  unproven: "This error came back once after its fix",
  anti_pattern: "Do not use this fix: the error kept coming back after it",
};
const PRESENCE = {
  present: "This checkout has it already.",
  absent: "This checkout does not have it.",
  drifted: "The code here has changed since.",
};

/** What memory knows of an error, for a person. Stored text is set off by a margin, so it cannot pass for ours. */
export function describeMemory({ state, seen_count, fix, failed_fixes, similar }: Lookup): string[] {
  const times = seen_count === 1 ? "once" : `${seen_count} times`;
  const near = similar.find((each) => each.state === "confirmed");
  return [
    state === "unseen"
      ? "This error is new to the project."
      : fix
        ? []
        : `This error was seen ${times} before, and has no fix yet.`,
    fix ? describeFix(STATE[state] ?? "", fix) : [],
    failed_fixes.flatMap(({ text, author, date }) => [
      `This did not work, says ${oneLine(author)} (${dayOf(date)}):`,
      ...inMargin(text),
    ]),
    near?.fix
      ? ["A similar error, which is not this one, has a fix:", ...inMargin(`${near.headline}\n${near.fix.text}`)]
      : [],
  ].flat();
}

function describeFix(
  state: string,
  { text, diff, evidence, author, date, commit, presence, applies }: NonNullable<Lookup["fix"]>,
): string[] {
  const here = presence ? ` ${PRESENCE[presence]}${applies ? " Its diff applies." : ""}` : "";
  const when = `${dayOf(date)}${commit ? `, on ${oneLine(commit).slice(0, 7)}` : ""}`;
  return [
    `${state}, ${evidence} by ${oneLine(author)} (${when}).${here}`,
    ...inMargin([text, diff].filter(Boolean).join("\n")),
  ];
}

function inMargin(text: string): string[] {
  return printable(text)
    .trimEnd()
    .split("\n")
    .map((line) => `  | ${line}`);
}

function dayOf(date: string): string {
  return oneLine(date).slice(0, 10);
}
