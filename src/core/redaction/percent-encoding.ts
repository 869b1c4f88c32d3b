import type { Detector, Span } from "./detector.ts";

/** A space or punctuation. Encoders leave letters and digits alone, and a line end must not be added. */
const ESCAPE = /%(?:2[\dA-F]|3[A-F]|40|[57][B-D])/i;
/** Lines with nothing to decode have been searched already, so a run of them becomes one blank line. */
const ESCAPE_OR_PLAIN_LINES = new RegExp(String.raw`${ESCAPE.source}|(?<![^\n])[^%]*(?:\n|$)`, "gi");
/** A URL can be a parameter of a URL that is itself a parameter. */
const MAX_LEVELS = 3;

/** The characters after `at` in the decoded text stand `shift` further on in the text as written. */
interface Shift {
  at: number;
  shift: number;
}

/** Also finds what shows only once the text is percent-decoded, and gives its place in the text as written. */
export function withPercentDecoding(detect: Detector, levels = MAX_LEVELS): Detector {
  return function* (text): Iterable<Span> {
    yield* detect(text);
    if (levels === 0 || !ESCAPE.test(text)) return;

    const shifts: Shift[] = [];
    const decoded = text.replace(ESCAPE_OR_PLAIN_LINES, (written: string, at: number) => {
      const shift = shifts.at(-1)?.shift ?? 0;
      shifts.push({ at: at - shift, shift: shift + written.length - 1 });
      return written.startsWith("%") ? decodeURIComponent(written) : "\n";
    });
    for (const { start, end } of withPercentDecoding(detect, levels - 1)(decoded))
      yield { start: toEncodedPosition(shifts, start), end: toEncodedPosition(shifts, end) };
  };
}

function toEncodedPosition(shifts: readonly Shift[], position: number): number {
  let [low, high] = [0, shifts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((shifts[middle]?.at ?? position) < position) low = middle + 1;
    else high = middle;
  }
  return position + (shifts[low - 1]?.shift ?? 0);
}
