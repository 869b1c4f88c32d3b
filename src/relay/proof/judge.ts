import { quote } from "../../core/debug/quote.ts";
import { isWeak } from "../../core/errors/signature/sign.ts";
import { changedLines } from "../../core/fixes/diff.ts";
import { substanceOf } from "../../core/fixes/substance.ts";
import { ID_DIGITS, randomHex } from "../../core/ids.ts";
import { mentionsMarker } from "../../core/instruments/seal.ts";
import { type Judgement, MAX_DIFF_CHARS, type Proof } from "../../core/protocol/proof.ts";
import { baseName } from "../../core/text/posix-path.ts";
import { isSecretPath } from "../files/secret-files.ts";
import type { Root } from "../root.ts";
import { type ChangedText, type Comparison, compare } from "./compare.ts";
import { doubtAbout, isReal } from "./doubt.ts";
import { hasMoved, hasStashedSince } from "./history.ts";
import type { Snapshot } from "./snapshot.ts";
import { errorsOf, type WatchedFailure } from "./watch.ts";

/** A change past either of these is other work that happens to hold a fix. */
const LARGE = { files: 10, lines: 200 };
const LOCKFILE = /(?:[-.]lock(?:\.json|\.yaml|b)?|go\.sum)$/;
const DATA =
  /(?<!requirements[\w.-]{0,20}|CMakeLists)\.(?:csv|tsv|txt|jsonl|ndjson|out|tmp|bak|orig|rej|patch|diff|dump|har)$/i;
/** These come and go with what else is running, whatever is edited meanwhile. */
const CIRCUMSTANTIAL =
  /ECONN|EADDRINUSE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|ENOSPC|already in use|connection (?:refused|reset)|timed out|No space left/i;

export interface Ruling extends Judgement {
  /** Present when memory may learn from it. */
  proof?: Proof;
  /** Why a verified change is not to be learned. */
  unlearned?: string;
  isSilenced?: boolean;
}

export interface Pass {
  root: Root;
  command: string;
  /** Taken before the run. */
  tree: Snapshot;
  outputs: string[];
  /** Somebody has said that this change is the fix, as nobody does under `dejabug run`. */
  isClaimed: boolean;
}

/** What a pass proves about one earlier failure of the same command. */
export async function judge(failure: WatchedFailure, pass: Pass): Promise<Ruling> {
  const { root, tree } = pass;
  const since = async (snapshot: Snapshot): Promise<Comparison> =>
    withoutStrays(await compare(root, snapshot, tree, [...failure.outputs, ...pass.outputs]), failure.text);
  const lastStep = await since(failure.latest);
  const whole = failure.earliest ? await since(failure.earliest.snapshot) : lastStep;
  const doubt = doubtAbout(lastStep, failure) ?? (failure.earliest && doubtAbout(whole, failure));
  if (doubt) return doubt;

  const verified: Judgement = {
    verdict: "verified",
    reason: "This command was seen failing with this error, the tree has changed, and it now passes.",
  };
  if (await hasMoved(root, failure.latest.commit, tree.commit)) {
    return { ...verified, unlearned: "HEAD has moved by a switch, a pull or a reset, so the change is not one fix." };
  }
  if (!pass.isClaimed && (await hasStashedSince(root, failure.at)))
    return { ...verified, unlearned: "Work has been stashed since it failed." };
  const change = [whole, lastStep].find((each) => !isLarge(each));
  if (!change && !pass.isClaimed) return { ...verified, unlearned: "The change is too large to be one fix." };
  if (failure.text.trim() === "") return { ...verified, unlearned: "The failure printed nothing to know it again by." };
  if (!pass.isClaimed && isWeak(errorsOf(failure)[0].signature))
    return { ...verified, unlearned: "What the failure printed would not tell it from another bug." };
  if (!pass.isClaimed && isUnrelated(lastStep, failure)) {
    return {
      ...verified,
      unlearned: "That error depends on what else is running, and the change touches nothing that it names.",
    };
  }
  const proof = proofOf(change ?? lastStep, failure, pass);
  if (proof && mentionsMarker(proof.diff))
    return {
      ...verified,
      unlearned: "The change holds a debug marker that was edited by hand. debug_cleanup lists them.",
    };
  return proof
    ? { ...verified, proof }
    : { ...verified, unlearned: "The change is too long to store, or redaction hides all of it." };
}

/** New data that nothing names was put there for some other reason, and is not the team's to see. */
function withoutStrays({ texts, unread }: Comparison, output: string): Comparison {
  const isNamed = (path: string): boolean =>
    [output, ...texts.map((file) => (file.path === path ? "" : file.after))].some((text) =>
      text?.includes(baseName(path)),
    );
  return {
    texts: texts.filter(({ path, before }) => before !== undefined || !DATA.test(path) || isNamed(path)),
    unread,
  };
}

function isLarge({ texts, unread }: Comparison): boolean {
  const shown = texts.filter(({ path }) => !LOCKFILE.test(path));
  const diff = shown.map((file) => file.diff ?? "").join("");
  const isTooUnlike = shown.some((file) => file.diff === undefined && file.before !== file.after);
  return (
    isTooUnlike ||
    shown.length + unread.length > LARGE.files ||
    changedLines(diff).length > LARGE.lines ||
    diff.length > MAX_DIFF_CHARS
  );
}

function isUnrelated({ texts }: Comparison, { text }: WatchedFailure): boolean {
  const { headline } = errorsOf({ text })[0];
  const numbers = headline.match(/\d{4,5}/g) ?? [];
  const touchesIt = ({ path, diff = "" }: ChangedText): boolean =>
    text.includes(baseName(path)) || numbers.some((number) => changedLines(diff).join().includes(number));
  return CIRCUMSTANTIAL.test(headline) && !texts.some(touchesIt);
}

/** Whole files only, and first those that the error names. */
function proofOf(
  { texts, unread }: Comparison,
  { text, files }: WatchedFailure,
  { command, tree }: Pass,
): Proof | undefined {
  const relevant = texts.filter((file) => substanceOf(file) !== "inert" || isReal(file, text));
  const rankOf = ({ path }: ChangedText): number =>
    2 * Number(LOCKFILE.test(path)) - Number(text.includes(baseName(path)));
  let room = MAX_DIFF_CHARS;
  const kept = relevant
    .toSorted((a, b) => rankOf(a) - rankOf(b))
    .filter(({ diff }) => {
      const fits = diff !== undefined && diff.length <= room;
      if (fits) room -= diff.length;
      return fits;
    });
  const omitted = [
    ...relevant.filter((file) => !kept.includes(file)).map(({ path }) => path),
    ...unread.filter((path) => !isSecretPath(path)),
  ];
  // git reads a header with no hunk as part of whatever follows, unless that has a header too.
  const diffs = relevant.filter((file) => kept.includes(file)).map(({ diff = "" }) => diff);
  const diff = [
    ...diffs.filter((each) => each.includes("\n@@ ")),
    ...diffs.filter((each) => !each.includes("\n@@ ")),
  ].join("");
  return diff
    ? {
        id: randomHex(ID_DIGITS),
        text,
        files,
        command: quote(command, 500),
        commit: tree.commit,
        diff,
        omitted: omitted.slice(0, 10).map((path) => quote(path, 300)),
      }
    : undefined;
}
