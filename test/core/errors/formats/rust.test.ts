import { describe } from "vitest";
import { reads, signsAlike } from "./first-error.ts";

describe("Rust", () => {
  reads([
    {
      name: "rustc",
      text: `error[E0308]: mismatched types
 --> src/main.rs:3:19
  |
3 |     let n: u32 = a;
  |            ---   ^ expected \`u32\`, found \`String\`

error: could not compile \`depot\``,
      type: "E0308",
      message: "mismatched types: expected `u32`, found `String`",
      at: "src/main.rs:3",
      language: "rust",
    },
    {
      name: "a panic",
      text: `thread 'main' panicked at src\\conf.rs:2:20:
no shelf
bye`,
      type: "panic",
      message: "no shelf",
      at: "src/conf.rs:2",
      language: "rust",
    },
    {
      name: "anyhow",
      text: `Error: cannot start

Caused by:
    0: reading settings
    1: bad port`,
      type: "Error",
      message: "cannot start",
      language: "rust",
    },
    {
      name: "cargo test",
      text: `---- stock::tests::adds stdout ----
thread 'main' panicked at 'no shelf', src/stock.rs:9:5

failures:`,
      type: "panic",
      message: "no shelf",
      at: "src/stock.rs:9",
      testName: "stock::tests::adds",
      language: "rust",
    },
    {
      name: "nextest",
      text: `        FAIL [   0.016s] depot parses
--- STDERR:              depot parses ---
Error: Empty

     Summary [   0.017s] 1 test run`,
      type: "Error",
      message: "Empty",
      testName: "parses",
      language: "rust",
    },
    {
      name: "cargo",
      text: `error: no matching package named \`ledgr\` found
location searched: registry`,
      message: "no matching package named `ledgr` found",
      language: "rust",
    },
  ]);

  signsAlike([
    [
      "old and new assertions",
      `thread 'main' panicked at 'assertion failed: \`(left == right)\`
  left: \`"a"\`,
 right: \`"b"\`: names', src/a.rs:2:5`,
      `thread 'main' (7) panicked at src/a.rs:4:5:
assertion \`left == right\` failed: names
  left: "a"
 right: "b"`,
    ],
    [
      "long and short diagnostics",
      `error[E0425]: cannot find value \`n\` in this scope
 --> src/a.rs:3:1`,
      "src/a.rs:5:1: error[E0425]: cannot find value `n` in this scope: not found in this scope",
    ],
  ]);
});
