import { type Facts, formatPlaces, replaceAt } from "./facts.ts";
import { CERTAIN, LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";

// Most panics have no rule: their cause is in the values, which only a run can show.

const unsetVariable: Rule = {
  matches: [/panic: .*\bNotPresent$/, /KeyError: '(?<name>[A-Z][A-Z\d_]*)'$/],
  explain(group, facts) {
    const read = group("name")
      ? facts.line.match(/environ\[["'](\w+)["']\]/)
      : readCodeAbove(facts, 2).match(/\bvar\("(\w+)"\)/);
    const name = read?.[1];
    if (!name) return undefined;
    const dotenv = facts.evidence.environment?.hasEnvFile
      ? " There is a .env file, which nothing loads unless the program or its runner does."
      : "";
    return toExplanation(
      `The environment variable ${name} is not set, and ${facts.place} requires it.${dotenv}`,
      { text: `Set ${name} for this command.`, confidence: LIKELY },
      { text: "Or give it a default where it is read.", confidence: POSSIBLE },
    );
  },
};

const untrimmedNumber: Rule = {
  matches: [/panic: .*Parse(?:Int|Float)Error \{ kind: Invalid(?:Digit)? \}/],
  explain(_, facts) {
    const code = readCodeAbove(facts, 8);
    const isRead = /read_line|read_to_string/.test(code) && !/lines\(|split/.test(code);
    const isSplit = /split(?:_once)?\(["'][=:,]["']\)/.test(code);
    const changes =
      (isRead && !code.includes("trim")) || (isSplit && !facts.line.includes("trim"))
        ? facts.replaceOnLine(".parse", ".trim().parse")
        : undefined;
    const space = isRead ? "was read with its newline" : "may have a space beside the separator that it was split at";
    if (!changes) return undefined;
    return toExplanation(`The text parsed at ${facts.place} ${space}, and parse() does not trim it.`, {
      text: "Trim it first.",
      changes,
      confidence: isRead ? LIKELY : POSSIBLE,
    });
  },
};

const trailingNewline: Rule = {
  matches: [/panic: .*Parse(?:Int|Float)Error \{ kind: Empty \}/],
  explain(_, facts) {
    const [split] = /\.split\(["']\\n["']\)/.exec(readCodeAbove(facts, 5)) ?? [];
    const at = split && facts.linesAbove.findLast(({ text }) => text.includes(split));
    if (!split || !at) return undefined;
    const cause = `Splitting on newlines at ${formatPlaces([at])} gives an empty string after the last one, and ${facts.place} parses and unwraps it.`;
    return toExplanation(cause, {
      text: "Use lines(), which gives none.",
      changes: [replaceAt(at, split, ".lines()")],
      confidence: LIKELY,
    });
  },
};

const onePastTheEnd: Rule = {
  matches: [/index out of bounds: the len is (?<length>\d+) but the index is \k<length>$/],
  explain(_, facts) {
    const at = facts.linesAbove.findLast(({ text }) => /\bfor \w+ in /.test(text));
    const { index, range, list } =
      /for (?<index>\w+) in \w+(?<range>\.\.=?)(?<list>[\w.]+)\.len\(\) \{/.exec(at?.text ?? "")?.groups ?? {};
    const read = range === "..=" ? `${list}[${index}]` : `${list}[${index} + 1]`;
    if (!at || !list || !facts.line.includes(read)) return undefined;
    const bound = range === "..=" ? `..${list}.len()` : `..${list}.len().saturating_sub(1)`;
    return toExplanation(`The loop at ${formatPlaces([at])} runs one step too far, so ${read} is one past the end.`, {
      text: "End it one step sooner.",
      changes: [replaceAt(at, `${range}${list}.len()`, bound)],
      confidence: LIKELY,
    });
  },
};

const borrowedTwice: Rule = {
  matches: [/panic: .*already (?:mutably )?borrowed/],
  explain(_, facts) {
    const cell = /([\w.]+)\.borrow(?:_mut)?\(/.exec(facts.line)?.[1];
    const holder = readCodeAbove(facts, 15)
      .split("\n")
      .slice(0, -1)
      .findLast((line) => line.includes(`${cell}.borrow`) && /^\s*(?:let|for|match|while|if let)\b/.test(line));
    if (!cell || !holder) return undefined;
    const cause = `The borrow of ${cell} in \`${holder.trim()}\` is still alive when ${facts.place} borrows it again.`;
    return toExplanation(cause, {
      text: "End the first borrow sooner: copy the value out, put it in a block of its own, or drop() it.",
      confidence: LIKELY,
    });
  },
};

const splitCharacter: Rule = {
  matches: [/byte index \d+ is not a char boundary/],
  explain: (_, facts) =>
    toExplanation(
      `${facts.place} slices a string by bytes, and this text has a character of several bytes at the cut.`,
      {
        text: "Count characters instead, with chars().take(n) or char_indices().",
        confidence: CERTAIN,
      },
    ),
};

const nestedRuntime: Rule = {
  matches: [
    /Cannot (?:start a runtime from within a runtime|drop a runtime in a context where blocking is not allowed)/,
  ],
  explain: () =>
    toExplanation(
      "Blocking code that has a runtime of its own (block_on, or a blocking client) was called from an async task.",
      { text: "Await the async version, or move the call into spawn_blocking.", confidence: LIKELY },
    ),
};

export const PANIC_RULES = [
  unsetVariable,
  untrimmedNumber,
  trailingNewline,
  onePastTheEnd,
  borrowedTwice,
  splitCharacter,
  nestedRuntime,
];

/** The failing line, with up to `count` lines above it. */
function readCodeAbove({ source }: Facts, count: number): string {
  if (!source?.failingLine) return "";
  const at = source.failingLine - source.startLine;
  return source.lines.slice(Math.max(at - count, 0), at + 1).join("\n");
}
