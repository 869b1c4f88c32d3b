import type { LookedUp } from "../client/memory.ts";
import type { Presence } from "../core/fixes/presence.ts";
import type { FoundFix } from "../core/memory/recall.ts";
import { printable, shorten } from "../core/text/printable.ts";
import { oneLine } from "./terminal.ts";

const STATE: Record<string, string> = {
  confirmed: "This error has a fix",
  unproven: "This error came back once after its fix",
  anti_pattern: "Do not use this fix: the error kept coming back after it",
};
const PRESENCE = {
  present: "This checkout has it already.",
  absent: "This checkout does not have it.",
  drifted: "The code here has changed since.",
};

export type KnownFix = NonNullable<LookedUp["fix"]> & Partial<Presence>;

/** A lookup, with whether this checkout has its fix. */
export type Known = LookedUp & { fix?: KnownFix | undefined };

export function withPresence(known: LookedUp, found: FoundFix | undefined): Known {
  return { ...known, fix: known.fix && { ...known.fix, ...found?.presence } };
}

/** What memory knows of an error, for a person. Stored text is set off by a margin, so it cannot pass for ours. */
export function describeMemory(known: Known): string[] {
  const { state, seen_count, fix, similar, url } = known;
  const times = seen_count === 1 ? "once" : `${seen_count} times`;
  const near = similar.find((each) => each.state === "confirmed");
  return [
    state === "unseen"
      ? "This error is new to the project."
      : fix
        ? []
        : `This error was seen ${times} before, and has no fix yet.`,
    describeAdvice(known),
    url ? oneLine(`Its page: ${url}`) : [],
    near?.fix
      ? ["A similar error, which is not this one, has a fix:", ...inMargin(`${near.headline}\n${near.fix.text}`)]
      : [],
  ].flat();
}

/** An error's fix, and the fixes that failed. Each stored text is cut to its number of characters. */
export function describeAdvice(
  {
    state,
    fix,
    failed_fixes = [],
  }: { state: string; fix?: KnownFix | undefined; failed_fixes?: LookedUp["failed_fixes"] | undefined },
  chars: { fix?: number; failed?: number } = {},
): string[] {
  return [
    ...(fix ? describeFix(STATE[state] ?? "This error had a fix", fix, chars.fix) : []),
    ...failed_fixes.flatMap(({ text, author, date }) => [
      `This did not work, says ${nameOf(author)} (${dayOf(date)}):`,
      ...inMargin(text, chars.failed),
    ]),
  ];
}

function describeFix(
  state: string,
  { text, diff, evidence, watched, author, date, commit, presence, applies }: KnownFix,
  chars: number | undefined,
): string[] {
  const here = presence ? ` ${PRESENCE[presence]}${applies ? " Its diff applies." : ""}` : "";
  const when = `${dayOf(date)}${commit ? `, on ${oneLine(commit).slice(0, 7)}` : ""}`;
  return [
    `${state}, ${nameOf(evidence)} by ${nameOf(author)} (${when}).${watched ? " A live page was watched." : ""}${here}`,
    ...inMargin([text, diff].filter(Boolean).join("\n"), chars),
  ];
}

export function inMargin(text: string, chars = Number.POSITIVE_INFINITY): string[] {
  return shorten(printable(text).trimEnd().replace(/^/gm, "  | "), chars).split("\n");
}

export function nameOf(name: string): string {
  return shorten(oneLine(name), 100);
}

function dayOf(date: string): string {
  return oneLine(date).slice(0, 10);
}
