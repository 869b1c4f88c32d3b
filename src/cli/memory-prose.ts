import type { LookedUp } from "../client/memory.ts";
import { describePickUp } from "../core/ci/fix-origin.ts";
import { describeRestoring } from "../core/memory/retracting.ts";
import { printable, shorten } from "../core/text/printable.ts";
import { oneLine } from "./terminal.ts";

const STATE: Record<string, string> = {
  confirmed: "This error has a fix",
  unproven: "This error came back after its fix, perhaps from another cause",
  anti_pattern: "Do not use this fix: it did not hold",
};
const FIX_PRESENCE = {
  present: "This checkout has it already, so this may be another cause.",
  absent: "This checkout does not have it.",
  drifted: "The code here has changed since.",
};

const OTHER_ERROR_LIMITS = { errors: 2, histories: 3, headline: 160, fix: 500, failed: 200 };
const OTHER_FIXES_SHOWN = 2;
const RULED_OUT_CHARS = 400;

type KnownFix = NonNullable<LookedUp["fix"]>;
type Advice = Pick<LookedUp, "state" | "fix"> &
  Partial<Pick<LookedUp, "other_fixes" | "ruled_out_causes" | "failed_fixes">>;

/** Describes what memory knows of an error. Stored text is quoted with "|", so it cannot pass for our own words. */
export function describeMemory(known: LookedUp): string[] {
  const near = known.similar.find((each) => each.state === "confirmed");
  const hint = near?.fix && quoteLines(`${near.headline}\n${near.fix.text}`);
  return [
    describeSightings(known),
    describeCi(known),
    describeAdvice(known),
    known.url ? oneLine(`Its page: ${known.url}`) : [],
    describeOtherErrors(known),
    hint ? ["A similar error, which is not this one, has a fix:", ...hint] : [],
  ].flat();
}

function describeSightings({ state, seen_count, fix, weakness, earlier_fixes }: LookedUp): string[] {
  if (state === "unseen" && weakness)
    return [oneLine(`This output is not enough to tell one bug from another. ${weakness}`)];
  if (state === "unseen") return ["This error is new to the project."];
  const times = seen_count === 1 ? "once" : `${seen_count} times`;
  const wasRetracted = earlier_fixes?.some(({ ended }) => ended === "retracted");
  const lack = wasRetracted ? "its fix was retracted" : "has no fix yet";
  return fix ? [] : [`This error was seen ${times} before, and ${lack}.`];
}

/** The fixes that are no longer offered: the retracted ones whole, and the start of the others. */
export function describeEarlierFixes({ signature, retracted_fixes = [], earlier_fixes = [] }: LookedUp): string[] {
  const retracted = retracted_fixes.flatMap(({ retracted: { author, date }, number, obstacle, ...fix }) => [
    ...describeFix(`${formatName(author)} retracted this fix on ${formatDay(date)}`, fix, undefined),
    oneLine(obstacle ?? describeRestoring(signature, number)),
  ]);
  const others = earlier_fixes
    .filter(({ ended, date }) => ended !== "retracted" || !retracted_fixes.some((whole) => whole.date === date))
    .flatMap(({ ended, author, date, text }) => [
      `An earlier fix by ${formatName(author)} (${formatDay(date)}) was ${formatName(ended)}:`,
      ...quoteLines(text),
    ]);
  return [...retracted, ...others];
}

export function describeCi({ history }: Pick<LookedUp, "history">): string[] {
  return history ? [oneLine(history.summary)] : [];
}

/** Whether CI says that a failure may be no fault of the caller's. */
export function isKnownToCi({ history }: Pick<LookedUp, "history">): boolean {
  return ["failing", "flaky", "fixed"].includes(history?.status ?? "");
}

/** Describes the run's other errors: a few that have a fix or a failed fix, and a few more that have a history in CI. */
export function describeOtherErrors({ other_errors = [] }: LookedUp): string[] {
  const advised = other_errors.filter(({ fix, failed_fixes }) => fix || failed_fixes?.length);
  const withAdvice = advised.slice(0, OTHER_ERROR_LIMITS.errors);
  const withHistory = other_errors
    .filter((other) => other.history && !withAdvice.includes(other))
    .toSorted((a, b) => Number(isKnownToCi(b)) - Number(isKnownToCi(a)))
    .slice(0, OTHER_ERROR_LIMITS.histories);
  return [...withAdvice, ...withHistory].flatMap((other) => {
    const advice = { ...other, failed_fixes: other.failed_fixes?.slice(0, 1) };
    const title = other.history && other.test ? `${other.test}: ${other.headline}` : other.headline;
    return [
      "A further error in the output:",
      ...quoteLines(title, OTHER_ERROR_LIMITS.headline),
      ...describeCi(other),
      ...(withAdvice.includes(other) ? describeAdvice(advice, OTHER_ERROR_LIMITS) : []),
    ];
  });
}

/** An error's fixes, and what has failed or been ruled out. Each stored text is cut to its number of characters. */
export function describeAdvice(known: Advice, chars: { fix?: number; other?: number; failed?: number } = {}): string[] {
  const { state, fix, other_fixes = [], ruled_out_causes = [], failed_fixes = [] } = known;
  return [
    ...(fix ? describeFix(STATE[state] ?? "This error had a fix", fix, chars.fix) : []),
    ...(state === "anti_pattern" ? [] : listPickUp(fix)),
    ...other_fixes
      .filter((other) => other.state !== "anti_pattern")
      .slice(0, OTHER_FIXES_SHOWN)
      .flatMap((other) => [
        ...describeFix("For another cause, it has a further fix", other, chars.other),
        ...listPickUp(other),
      ]),
    ...ruled_out_causes
      .slice(0, 1)
      .flatMap(({ text, real_cause, author, date }) => [
        `This is not its cause, says ${formatName(author)} (${formatDay(date)}):`,
        ...quoteLines(real_cause ? `${text}\nThe real cause: ${real_cause}` : text, RULED_OUT_CHARS),
      ]),
    ...failed_fixes.flatMap(({ text, author, date }) => [
      `This did not work, says ${formatName(author)} (${formatDay(date)}):`,
      ...quoteLines(text, chars.failed),
    ]),
  ];
}

function listPickUp(fix: KnownFix | undefined): string[] {
  return [describePickUp(fix) ?? []].flat();
}

function describeFix(state: string, fix: KnownFix, chars: number | undefined): string[] {
  const { text, diff, evidence, controlled, watched, author, date, commit, presence, applies } = fix;
  const here = presence ? ` ${FIX_PRESENCE[presence]}${applies ? " Its diff applies." : ""}` : "";
  const control = controlled === undefined ? "" : controlled ? " A control run confirmed it." : " No control was run.";
  const when = `${formatDay(date)}${commit ? `, on ${oneLine(commit).slice(0, 7)}` : ""}`;
  return [
    `${state}, ${formatName(evidence)} by ${formatName(author)} (${when}).${watched ? " A live page was watched." : ""}${control}${here}`,
    ...quoteLines([text, diff].filter(Boolean).join("\n"), chars),
  ];
}

export function quoteLines(text: string, chars = Number.POSITIVE_INFINITY): string[] {
  return shorten(printable(text).trimEnd().replace(/^/gm, "  | "), chars).split("\n");
}

export function formatName(name: string): string {
  return shorten(oneLine(name), 100);
}

function formatDay(date: string): string {
  return oneLine(date).slice(0, 10);
}
