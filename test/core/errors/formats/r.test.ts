import { reads } from "./first-error.ts";

reads(
  [
    {
      name: "a traceback",
      text: `Error in total(x) :\x20
  no rows
2: stop("no rows") at cart.R#2
1: total(x) at main.R#5`,
      message: "total(x): no rows",
      at: "cart.R:2",
    },
    {
      name: "rlang's chain",
      text: `Error in \`total()\`:
! Cannot total.
Caused by error in \`log()\`:
! not a number
Execution halted`,
      message: "total(): Cannot total.",
      cause: "log(): not a number",
    },
    {
      name: "a parse error",
      text: `Error in source("a.R") : a.R:3:5: unexpected symbol
3: a b
     ^`,
      message: "unexpected symbol",
      at: "a.R:3",
    },
    {
      name: "a warning",
      text: `Warning message:
In log(-1) : NaNs produced`,
      message: "log(-1): NaNs produced",
    },
    {
      name: "testthat",
      text: `── Failure ('test-cart.R:6:3'): adds ─────
\`ok\` is not TRUE

[ FAIL 1 | WARN 0 | SKIP 0 | PASS 0 ]
Error: Test failures
Execution halted`,
      message: "`ok` is not TRUE",
      at: "test-cart.R:6",
      testName: "adds",
    },
    {
      name: "an install",
      text: "ERROR: dependency ‘a’ is not available for package ‘b’",
      message: "dependency ‘a’ is not available for package ‘b’",
    },
    {
      name: "lintr",
      text: `a.R:1:3: style: [assignment_linter] Use <-.
x = 1
  ^`,
      type: "assignment_linter",
      message: "Use <-.",
      at: "a.R:1",
    },
  ],
  { language: "r", cause: undefined, count: 1 },
);
