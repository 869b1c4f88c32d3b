import { dedent, findLine } from "../../lines.ts";
import { namesErrorType } from "../../thrown.ts";
import type { Chain } from "../format.ts";
import { parseChain } from "./chain.ts";
import { isFrame } from "./frames.ts";

const NODES_DIFF = /^Expected values to be |\+ actual - expected|^The (?:expression|input) /;
const MOCHAS_DIFF = /\n *\+ expected - actual(?:\n.*|$)/s;
const INLINE_DIFF = /\n *actual expected(?:\n.*|$)/s;
/** `node --test` wraps what a test threw, and only its JUnit reporter shows that. */
const WRAPPER = /^\s*\[?Error \[ERR_TEST_FAILURE\]: /;
const WRAPPED = /^\s*cause: (?!')/;

/** What a test threw, without the parts that reporters print twice. */
export function parseTestError(lines: readonly string[]): Chain {
  const chain = parseChain(withoutRepeatedMessage(unwrap(lines)));
  const [error] = chain;
  // Mocha adds a diff, in a style that is a setting, even where `node:assert` has already given the values.
  if (NODES_DIFF.test(error.message)) error.message = error.message.replace(MOCHAS_DIFF, "").trim();
  // Without its colours, a diff within lines cannot be read.
  error.message = error.message.replace(INLINE_DIFF, "").trim();
  return chain;
}

function unwrap(lines: readonly string[]): readonly string[] {
  if (!WRAPPER.test(lines[0] ?? "")) return lines;
  const start = findLine(lines, 0, WRAPPED);
  const [cause, ...rest] = dedent(lines.slice(start, -1));
  // A timeout's cause is only a string, which the wrapper repeats.
  return cause ? [cause.replace(WRAPPED, ""), ...rest] : [lines[0]?.replace(WRAPPER, "").replace(/\] \{.*/, "") ?? ""];
}

/** Mocha's TAP and XML give the message, and then the stack, which starts with it again. */
function withoutRepeatedMessage(lines: readonly string[]): readonly string[] {
  const [message = "", ...rest] = lines;
  const stack = findLine(rest, 0, isFrame);
  const repeats = (line: string): boolean => line.endsWith(`: ${message.trim()}`) && namesErrorType(line);
  const again = findLine(rest, 0, repeats, stack);
  return again === stack ? lines : [rest[again] ?? "", ...rest.slice(0, again), ...rest.slice(stack)];
}
