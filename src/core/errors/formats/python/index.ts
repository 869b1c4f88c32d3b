import { type Format, type Wording, withDefaults } from "../format.ts";
import { ASSERTION_WORDING } from "./assertion.ts";
import { djangoChecks } from "./django.ts";
import { exceptionGroup } from "./exception-group.ts";
import { pip, poetry, uv } from "./installers.ts";
import { ipython } from "./ipython.ts";
import { lintLine, ruffFull, ruffGrouped } from "./linters.ts";
import { pytest, pytestConftest, pytestSummary, pytestUntitled } from "./pytest.ts";
import { rich } from "./rich.ts";
import { pythonTraceback } from "./traceback.ts";
import { tracker } from "./tracker.ts";
import { mypy, pyright } from "./type-checkers.ts";
import { unittest, unittestUntitled } from "./unittest.ts";
import { pythonWarning } from "./warning.ts";

/** One error in the words of different versions, and messages that quote their input. */
const PYTHON_WORDING: Wording = [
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

export const PYTHON_FORMATS: readonly Format[] = withDefaults({ language: "python", wording: PYTHON_WORDING }, [
  djangoChecks,
  exceptionGroup,
  ipython,
  lintLine,
  mypy,
  pip,
  poetry,
  pyright,
  pytest,
  pytestConftest,
  pytestSummary,
  pytestUntitled,
  // These two open on a frame, as any traceback does, and know theirs by the lines around it.
  tracker,
  unittestUntitled,
  pythonTraceback,
  pythonWarning,
  rich,
  ruffFull,
  ruffGrouped,
  unittest,
  uv,
]);
