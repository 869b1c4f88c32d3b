import { escapeRegExp, findMatches } from "../patterns.ts";

export const REDACTED = "[REDACTED]";

/** Never crosses a line end. */
export interface Span {
  start: number;
  end: number;
}

/** Finds values of one kind, in time linear in the text. */
export type Detector = (text: string) => Iterable<Span>;

/** Global patterns whose every match ends with the value, as the group `secret`. */
export function detectByPatterns(...patterns: RegExp[]): Detector {
  return function* (text) {
    for (const pattern of patterns) {
      for (const match of findMatches(pattern, text)) {
        const secret = match.groups?.secret ?? "";
        const end = match.index + match[0].length;
        if (!isPlaceholder(secret)) yield { start: end - secret.length, end };
      }
    }
  };
}

/**
 * Skips a text that has none of `keywords`, in any letter case, so every match of `detect` must contain or follow one.
 * This saves a short command from compiling patterns, which costs far more than running them.
 */
export function requireKeyword(keywords: string[], detect: Detector): Detector {
  const anyKeyword = new RegExp(keywords.map(escapeRegExp).join("|"), "i");
  return (text) => (anyKeyword.test(text) ? detect(text) : []);
}

/** Keeps only the values that pass a test. */
export function filterValues(detect: Detector, passes: (value: string) => boolean): Detector {
  return (text) => [...detect(text)].filter(({ start, end }) => passes(text.slice(start, end)));
}

const INTERPOLATION = /\$\{|\$\(|#\{|\{\{|\{[\w.]{0,64}\}|%\(\w{1,64}\)s/;
const STAND_IN =
  /^(?:\$[A-Z_][A-Z\d_]*|\$[a-z_]+|%\w+%|(?:%[sv]:?)+|<[^<>]*>|\[(?:redacted|filtered|hidden)\]|[*.…•x]*)$/;

/** A variable, a template or a mask: the place where a credential would go, with none in it. */
export function isPlaceholder(value: string): boolean {
  return INTERPOLATION.test(value) || STAND_IN.test(value) || STAND_IN.test(value.toLowerCase());
}
