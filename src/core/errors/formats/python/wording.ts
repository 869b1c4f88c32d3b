import type { MessageRule } from "../../signature/message-rules.ts";
import { ASSERTION_WORDING } from "./assertion.ts";

/** One error in the words of different versions, and messages that quote their input. */
export const PYTHON_WORDING: readonly MessageRule[] = [
  { name: "what 3.10 added to an indentation error", pattern: /(expected an indented block) after .*/g, becomes: "$1" },
  ...ASSERTION_WORDING,
  {
    name: "empty sequence before 3.12",
    pattern: /\(\) arg is an empty sequence/g,
    becomes: "() iterable argument is empty",
  },
  {
    name: "abstract class before 3.12",
    pattern: /with abstract (methods?) (\w+).*|without an implementation for abstract (methods?) '(\w+)'.*/g,
    becomes: "without $1$3 '$2$4'",
  },
  {
    name: "unbound local before 3.11",
    pattern: /^local variable ('\w+') referenced before assignment/g,
    becomes: "cannot access local variable $1 where it is not associated with a value",
  },
  { name: "method's class, since 3.10", pattern: /^[\w.<>]+\.(?=\w+\(\) (?:missing|takes|got) )/g, becomes: "" },
  {
    name: "unpacked count, since 3.14",
    pattern: /^(too many values to unpack \(expected \d+), got \d+/g,
    becomes: "$1",
  },
  { name: "unhashable, since 3.14", pattern: /^cannot use .* \((unhashable type: '[^']*')\)$/g, becomes: "$1" },
  { name: "where the stack ran out", pattern: /^(maximum recursion depth exceeded) .*/g, becomes: "$1" },
  { name: "class as pytest shows it", pattern: /^(DID NOT RAISE) <class '(?:\w+\.)*(\w+)'>/g, becomes: "$1 $2" },
  { name: "Pydantic's input", pattern: /, input_value=.*/g, becomes: "]" },
];
