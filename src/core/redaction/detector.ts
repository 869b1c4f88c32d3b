import { literally } from "../patterns/literally.ts";
import { matchesOf } from "../patterns/matches.ts";

export const REDACTED = "[REDACTED]";

/** Never crosses a line end. */
export interface Span {
  start: number;
  end: number;
}

/** Finds values of one kind, in time linear in the text. */
export type Detector = (text: string) => Iterable<Span>;

/** Global patterns whose every match ends with the value, as the group `secret`. */
export function matching(...patterns: RegExp[]): Detector {
  return function* (text) {
    for (const pattern of patterns) {
      for (const match of matchesOf(pattern, text)) {
        const secret = match.groups?.secret ?? "";
        const end = match.index + match[0].length;
        if (!isPlaceholder(secret)) yield { start: end - secret.length, end };
      }
    }
  };
}

/**
 * Skips a text that holds none of `clues`, in any case. Each value that `detect` finds must stand by one.
 * For a short command, compiling a pattern costs far more than running it.
 */
export function onlyWith(clues: string[], detect: Detector): Detector {
  const anyClue = new RegExp(clues.map(literally).join("|"), "i");
  return (text) => (anyClue.test(text) ? detect(text) : []);
}

/** Keeps only the values that pass a test. */
export function where(detect: Detector, passes: (value: string) => boolean): Detector {
  return (text) => [...detect(text)].filter(({ start, end }) => passes(text.slice(start, end)));
}

const INTERPOLATION = /\$\{|\$\(|#\{|\{\{|\{[\w.]{0,64}\}|%\(\w{1,64}\)s/;
const STAND_IN =
  /^(?:\$[A-Z_][A-Z\d_]*|\$[a-z_]+|%\w+%|(?:%[sv]:?)+|<[^<>]*>|\[(?:redacted|filtered|hidden)\]|[*.…•x]*)$/;

/** A variable, a template or a mask: the place where a credential would go, with none in it. */
export function isPlaceholder(value: string): boolean {
  return INTERPOLATION.test(value) || STAND_IN.test(value) || STAND_IN.test(value.toLowerCase());
}
