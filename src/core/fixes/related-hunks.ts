import { COMMENT, type LineHunk, measureSimilarity } from "./hunks.ts";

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
