import { diffArrays } from "diff";
import { distance } from "fastest-levenshtein";

/** Past this many differing lines, a file counts as rewritten. */
const MAX_EDIT_LENGTH = 2_000;
const MAX_SPLIT = { lines: 20, chars: 400 };
const MIN_SIMILARITY = 0.5;
const COMMENT = /^\s*(?:\/\/|#(?:\s|$)|\/\*|\*(?:[\s/]|$)|$)/;
const DEBUG_PRINT = /^\s*(?:(?:console\.(?:log|debug|dir)|print|dbg!|fmt\.Print\w*)\(.*\)|debugger);?\s*$/;

/** One edit, with no context. Lines keep their line ends. */
export interface LineHunk {
  /** The index of the first removed line, or of the line that the added ones go before. */
  at: number;
  removed: string[];
  added: string[];
}

/** The edits from one text to another. Those in one inner list are on neighbouring lines. */
export function splitIntoHunks(before: string, after: string): LineHunk[][] {
  const [was, is] = [splitLines(before), splitLines(after)];
  const parts = diffArrays(was, is, { maxEditLength: MAX_EDIT_LENGTH });
  if (!parts) return [[{ at: 0, removed: was, added: is }]];

  const blocks: LineHunk[] = [];
  let [at, block]: [number, LineHunk | undefined] = [0, undefined];
  for (const { added, removed, value } of parts) {
    if (!added && !removed) block = undefined;
    else {
      if (!block) {
        block = { at, removed: [], added: [] };
        blocks.push(block);
      }
      block[added ? "added" : "removed"] = value;
    }
    if (!added) at += value.length;
  }
  return blocks.map((each) => attachComments(pairLines(each).flatMap(separatePrints)));
}

/** `hunks` are any of those of `splitIntoHunks`, in their order. */
export function applyHunks(before: string, hunks: LineHunk[]): string {
  const lines = splitLines(before);
  let [text, next] = ["", 0];
  for (const { at, removed, added } of hunks) {
    text += lines.slice(next, at).join("") + added.join("");
    next = at + removed.length;
  }
  return text + lines.slice(next).join("");
}

/** Makes the change from `before` to `after` in `other`. Undefined when `other` differs in the edited lines. */
export function rebase(before: string, after: string, other: string): string | undefined {
  const [own, theirs] = [splitIntoHunks(before, after).flat(), splitIntoHunks(before, other).flat()];
  const end = ({ at, removed }: LineHunk): number => at + removed.length;
  // New lines belong to the code on either side of them.
  const overlaps = (a: LineHunk, b: LineHunk): boolean =>
    a.removed.length === 0 ? a.at >= b.at && a.at <= end(b) : a.at < end(b) && b.at < end(a);
  if (own.some((a) => theirs.some((b) => overlaps(a, b)))) return undefined;
  const both = [...theirs, ...own].sort((a, b) => a.at - b.at || a.removed.length - b.removed.length);
  return applyHunks(before, both);
}

function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Where lines were edited in place, makes a hunk of each, and of each run added or removed between them. */
function pairLines(block: LineHunk): LineHunk[] {
  const { at, removed, added } = block;
  const lines = [...removed, ...added];
  if (lines.length > MAX_SPLIT.lines || lines.some((line) => !line.endsWith("\n"))) return [block];

  const [shorter, longer] = removed.length > added.length ? [added, removed] : [removed, added];
  const hunks: LineHunk[] = [];
  let [from, to, next] = [0, 0, 0];
  const take = (nextFrom: number, nextTo: number): void => {
    if (nextFrom > from || nextTo > to)
      hunks.push({ at: at + from, removed: removed.slice(from, nextFrom), added: added.slice(to, nextTo) });
    [from, to] = [nextFrom, nextTo];
  };
  for (const [index, line] of shorter.entries()) {
    const candidates = longer.slice(next, longer.length - shorter.length + index + 1);
    const scores = candidates.map((it) => measureSimilarity(line, it));
    const best = Math.max(...scores);
    // A line that was only indented belongs with the block that was put around it.
    if (best < MIN_SIMILARITY || best === 1) return [block];
    next += scores.indexOf(best) + 1;
    const [nextFrom, nextTo] = shorter === removed ? [index + 1, next] : [next, index + 1];
    take(nextFrom - 1, nextTo - 1);
    take(nextFrom, nextTo);
  }
  take(removed.length, added.length);
  return hunks;
}

/** How similar two lines are, from 0 to 1, ignoring indentation. */
function measureSimilarity(a: string, b: string): number {
  const [first, second] = [a.trim(), b.trim()];
  const longest = Math.max(first.length, second.length, 1);
  return longest > MAX_SPLIT.chars ? 0 : 1 - distance(first, second) / longest;
}

/** Splits debug prints off a hunk. One that was added to find the bug is often right beside the fix. */
function separatePrints(hunk: LineHunk): LineHunk[] {
  const { at, removed, added } = hunk;
  const isPrint = (line: string): boolean => line.length <= MAX_SPLIT.chars && DEBUG_PRINT.test(line);
  if (!added.some(isPrint) || added.every(isPrint)) return [hunk];
  const [first, last] = [added.findIndex((line) => !isPrint(line)), added.findLastIndex((line) => !isPrint(line))];
  return [
    { at, removed: [], added: added.slice(0, first) },
    { at, removed, added: added.slice(first, last + 1) },
    { at: at + removed.length, removed: [], added: added.slice(last + 1) },
  ].filter((each) => each.added.length > 0);
}

/** A comment stays with the code below it, or at the end of a block with the code above. */
function attachComments(hunks: LineHunk[]): LineHunk[] {
  const isComment = ({ removed, added }: LineHunk): boolean => [...removed, ...added].every((it) => COMMENT.test(it));
  const joined: LineHunk[] = [];
  for (const [index, hunk] of hunks.entries()) {
    const last = joined.at(-1);
    if (last && (isComment(last) || hunks.slice(index).every(isComment))) {
      const [removed, added] = [last.removed.concat(hunk.removed), last.added.concat(hunk.added)];
      joined[joined.length - 1] = { at: last.at, removed, added };
    } else joined.push(hunk);
  }
  return joined;
}

// The smallest change that passes is not always the whole fix. These keep together edits that their author made as one.

const MOVED = { likeness: 0.7, lines: 20 };
/** `git diff` shows edits with no more lines than this between them as one hunk. */
const NEAR_LINES = 6;
const NAME = /[A-Za-z_$][\w$]*/g;
const KEYWORD =
  /^(?:const|let|var|return|if|else|for|in|of|is|not|and|or|def|fn|func|function|new|this|self|await|async|export|import|from|true|false|null|undefined|None|True|False)$/;

/** Puts the two halves of a move in one group, since only deleting a line that crashes would pass but fix nothing. */
export function joinMoves<Hunk extends LineHunk>(hunks: Hunk[]): Hunk[][] {
  const listCodeLines = (lines: string[]): string[] =>
    lines.filter((line) => /\w{3}/.test(line) && !COMMENT.test(line)).slice(0, MOVED.lines);
  const groups = new Map(hunks.map((hunk) => [hunk, [hunk]]));
  for (const deletion of hunks.filter(({ added }) => listCodeLines(added).length === 0)) {
    const gone = listCodeLines(deletion.removed);
    const isMove = ({ removed, added }: LineHunk): boolean =>
      added.length > removed.length &&
      listCodeLines(added).some((line) => gone.some((it) => measureSimilarity(it, line) >= MOVED.likeness));
    const target = hunks.find(isMove);
    if (target && groups.delete(deletion)) groups.get(target)?.push(deletion);
  }
  return [...groups.values()];
}

/**
 * Whether `edit` adapts nearby code to `fix`, as by deleting a constant that the fix stopped using. It must change a
 * name that the fix changes too. An edit that only adds lines never counts.
 */
export function adaptsTo(edit: LineHunk, fix: LineHunk): boolean {
  const gap = Math.max(edit.at - fix.at - fix.removed.length, fix.at - edit.at - edit.removed.length);
  if (edit.removed.length === 0 || gap > NEAR_LINES) return false;
  const changedByFix = new Set(listChangedNames(fix));
  return listChangedNames(edit).some((name) => changedByFix.has(name));
}

/** The names that an edit adds or removes. Where it changes only a value, the name before that. */
function listChangedNames({ removed, added }: LineHunk): string[] {
  const [before, after] = [removed.join(""), added.join("")];
  const gained = new Map<string, number>();
  for (const name of before.match(NAME) ?? []) gained.set(name, (gained.get(name) ?? 0) - 1);
  for (const name of after.match(NAME) ?? []) gained.set(name, (gained.get(name) ?? 0) + 1);
  const names = [...gained].flatMap(([name, count]) => (count !== 0 && !KEYWORD.test(name) ? name : []));
  if (names.length > 0) return names;

  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const earlier = before.slice(0, same).match(NAME) ?? [];
  return earlier.slice(-1).filter((name) => !KEYWORD.test(name));
}
