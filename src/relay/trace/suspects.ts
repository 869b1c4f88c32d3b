import { previewAll } from "../../core/debug/preview.ts";
import type { Variable } from "../../core/debug/value.ts";
import { MAX_SUSPECTS, type Suspect } from "../../core/protocol/trace.ts";
import { formatCount } from "../../core/text/counted.ts";
import type { Evidence } from "./candidates.ts";
import { describeName, describeSite, describeValue } from "./describe.ts";
import { type Call, isRelevant, listOwnCallers } from "./failing-run.ts";
import type { Snapshot } from "./format.ts";
import type { Ranked } from "./ranking.ts";
import { heldCheckedValue, ranChangedLine, startedThrow } from "./signals.ts";
import { decodeSiteLine } from "./site.ts";
import { CALLED } from "./spectrum.ts";
import { listVariables, readHead } from "./statements.ts";

/** If the first suspect's share is below this, the answer says that nothing stands out. */
const CLEAR_SHARE = 0.2;
/** A function with less than this is not worth a reader's time. */
export const LEAST_SHARE = 0.002;
const VALUES_CHARS = [330, 230, 170, 130, 130];
const REASONS = 2;

export function chooseSuspects(ranked: Ranked[]): Ranked[] {
  return ranked.filter(({ share }, rank) => rank === 0 || share >= LEAST_SHARE).slice(0, MAX_SUSPECTS);
}

export function standsOut([first]: Ranked[]): boolean {
  return first !== undefined && first.share >= CLEAR_SHARE;
}

export function describeSuspect(suspect: Ranked, rank: number, evidence: Evidence): Suspect {
  const { func, line, call } = suspect;
  const { sources } = evidence;
  const text = readHead(sources.readLines(func.path), line);
  const variables = call ? findValues(call, line, listVariables(text)) : [];
  const { "…": _, ...values } = previewAll(variables, VALUES_CHARS[rank] ?? 0, new Set(text.match(/[\w$]+/g)));
  return {
    file: func.path,
    line,
    function: describeName(func),
    why: listReasons(suspect, evidence).slice(0, REASONS).join(" "),
    code: sources.show(func.path, line),
    values: variables.length > 0 ? values : undefined,
    call: call?.id,
  };
}

/** The variables of a line as they were when it first ran, and what it wrote. With none, the call's arguments. */
function findValues({ func, args, self, steps }: Call, line: number, names: string[]): Variable[] {
  const known = new Map<string, Snapshot>(args.map((value, index) => [func.params[index] ?? "", value]));
  const given = [...known].map(([name, value]) => ({ name, value }));
  for (const { name, value } of self?.members ?? []) known.set(`this.${name}`, value).set(`self.${name}`, value);
  const reached = steps.findIndex(({ site }) => decodeSiteLine(site) === line);
  const left = steps.findIndex(({ site }, index) => index > reached && decodeSiteLine(site) !== line);
  for (const { name, value } of steps.slice(0, left < 0 ? undefined : left)) if (name && value) known.set(name, value);
  const used = [...new Set(names)].flatMap((name) => {
    const value = known.get(name);
    return value && !value.text.startsWith("[function") ? { name, value } : [];
  });
  return used.length > 0 ? used : given;
}

/** Each is a fact of the run that a person can check, the most telling first. */
function listReasons(suspect: Ranked, evidence: Evidence): string[] {
  const { func, site, call, calls, sharedWords } = suspect;
  const { run, spectrum, checked, changes } = evidence;
  const [calling, total] = [spectrum.countPassing(func, CALLED), spectrum.passingCount];
  const reaching = spectrum.countPassing(func, site ?? CALLED);
  const [thrower] = run.stack;
  const isOnStack = run.stack.some((each) => each.func === func);
  const caught = isOnStack ? undefined : calls.find(startedThrow)?.threw;
  const made = checked?.made?.call.func === func ? checked.made : undefined;
  const value = checked?.isWrong
    ? `The wrong value ${describeValue(made?.name ?? func.name, checked.followed, 50)}`
    : "The value that the test checks";
  const [, caller] = listOwnCallers(call);
  const reasons = [
    thrower?.func === func && (thrower.threw ? "The error is thrown here." : "It was still running at the end."),
    ranChangedLine(suspect, evidence) &&
      (changes.isCommitted ? "The last commit changed it." : "It has uncommitted changes."),
    site !== undefined &&
      reaching === 0 &&
      calling > 0 &&
      `Only in what failed, ${describeSite(site)}: never in the ${formatCount(calling, "passing test")} that it runs in.`,
    made && `${value} first appears in it, at line ${made.line}.`,
    caught && `It throws ${describeValue("", caught, 70)}, which is caught.`,
    calling === 0 && total > 0 && "No passing test calls it.",
    isOnStack &&
      thrower?.func !== func &&
      (thrower?.threw ? "The error passes through it." : "It was waiting for a call at the end."),
    reaching > 0 && reaching * 3 <= total && `This line runs in only ${reaching} of ${total} passing tests.`,
    !made &&
      heldCheckedValue(suspect, evidence) &&
      `${checked?.isWrong ? "The wrong" : "The checked"} value passes through it.`,
    sharedWords.length > 0 && `It has words of the test's name: ${sharedWords.slice(0, 3).join(", ")}.`,
    call && !caller && isRelevant(call.statement) && run.unit.name !== undefined && "The test calls it directly.",
  ].filter((reason) => typeof reason === "string");
  if (reasons.length > 0) return reasons;
  return [
    `It ran before the failure${caller ? `, called by ${describeName(caller.func)}` : ""}. Nothing more points to it.`,
  ];
}
