/** `expected 1 to be 2`, `assert 1 == 2`, `got 1, want 2` or `1 !== 2`, perhaps after a label. */
const BEFORE_VALUES = /^(?:expected:? |assert |got |[A-Z][\w ]{0,30}: )/;
const OPERATOR = /,? (?:to be|to (?:deeply |strictly )?equal|[!=]==?|want|but was:) /;
const REMARK = " // Object.is equality";
/** A line that holds one side, in a diff or under a label. */
const ONE_SIDE = /^(?:-|[Ee]xpected:|left:) */;
const OTHER_SIDE = /^(?:\+|Received:|[Aa]ctual:|got:|right:) */;

/**
 * Whether `mask` makes two values that a check found to differ look alike, as it does two dates or two checksums.
 * What it hides is then the very thing that went wrong.
 */
export function masksDifference(lines: readonly string[], mask: (text: string) => string): boolean {
  const side = (mark: RegExp): string[] => lines.flatMap((line) => (mark.test(line) ? line.replace(mark, "") : []));
  const operands = lines.map((line) => line.replace(BEFORE_VALUES, "").replace(REMARK, "").split(OPERATOR));
  const ours = new Set([...side(ONE_SIDE), ...operands.flatMap(([left = "", right]) => (right ? left : []))]);
  const theirs = new Set([...side(OTHER_SIDE), ...operands.flatMap(([, right]) => right ?? [])]);
  const masked = new Set([...ours].filter((value) => !theirs.has(value)).map(mask));
  return [...theirs].some((value) => !ours.has(value) && masked.has(mask(value)));
}
