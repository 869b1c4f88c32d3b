import { expect, test } from "vitest";
import { at, debug, localsOf, needsAll, placeOf, project } from "./support.ts";

const CRASHES = `#include <assert.h>
#include <signal.h>
#include <stdexcept>
int main(int argc, char **argv) {
  int zero = 0; signal(SIGUSR1, SIG_IGN); raise(SIGUSR1);
  try { throw 1; } catch (int) {}
  if (*argv[1] == 'a') assert(zero == 1);
  if (*argv[1] == 't') throw std::range_error("too far");
  raise(SIGFPE);
}
`;

test.for([
  ["assert", 7, "SIGABRT", "Assertion `zero == 1' failed", "SIGABRT"],
  ["throw", 8, "std::range_error", "too far", "SIGABRT"],
  ["raise", 9, "SIGFPE", "Arithmetic exception", "SIGFPE"],
] as const)(
  "halts at a fatal %s, and at nothing that is handled",
  async ([how, line, type, message, signal], context) => {
    needsAll(context, "gdb", "g++");
    const folder = project({ "main.cpp": CRASHES }, ["g++", "-g", "main.cpp"]);
    const { debuggee, toEnd } = await debug(folder, ["./a.out", how]);
    expect(await toEnd(async (halt) => [placeOf(halt), halt.thrown, (await localsOf(halt)).zero.text])).toEqual([
      [`exception main.cpp:${line}`, { type, message, isUncaught: true }, "0"],
    ]);
    expect(await debuggee.ended).toEqual({ signal });
  },
);

test("says to build with -g, and does not halt at a crash when exceptions are off", async (context) => {
  needsAll(context, "gdb", "g++");
  const folder = project({ "main.cpp": CRASHES }, ["g++", "main.cpp"]);
  const breakpoint = at("main.cpp", 5);
  const { debuggee, toEnd } = await debug(folder, ["./a.out", "raise"], {
    breakpoints: [breakpoint],
    exceptions: "none",
  });
  expect(await toEnd(placeOf)).toEqual([]);
  expect(breakpoint.obstacle).toContain("with -g");
  expect(await debuggee.ended).toEqual({ signal: "SIGFPE" });
});

test("calls a function only when asked to, and keeps a step while another thread stops", async (context) => {
  needsAll(context, "gdb", "g++");
  const source = `#include <pthread.h>
int same(int n) {
  return n;
}
void *work(void *) { for (int n = 0; n < 5; n++) same(n); return 0; }
void run() { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }
int main() {
  run();
  return 0;
}
`;
  const folder = project({ "main.cpp": source }, ["g++", "-g", "-pthread", "main.cpp"]);
  const never = at("main.cpp", 3, "same(n) > 9");
  const { halt, after } = await debug(folder, ["./a.out"], { breakpoints: [at("main.cpp", 8), never] });
  const first = await halt();
  expect(await first.evaluate(0, "same(20)")).toEqual({ kind: "plain", text: "20" });
  expect(placeOf(await after(first, "over"))).toBe("step main.cpp:9");
  expect(never.timesFalse).toBe(5);
});

test("picks the cargo test that was asked for, and halts at its panic", async (context) => {
  needsAll(context, "gdb", "cargo");
  const folder = project({
    "Cargo.toml": '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "#[test]\nfn inner() {}\n",
    "tests/outer.rs":
      '#[test]\nfn outer() {\n    let names = vec![Some("é".to_string())];\n    assert!(names.is_empty(), "not empty");\n}\n',
  });
  await expect(debug(folder, ["cargo", "test"])).rejects.toThrow("Add one of: --test outer, -p sample --lib.");
  const { debuggee, toEnd } = await debug(folder, ["cargo", "test", "outer"]);
  expect(
    await toEnd(async (halt) => [placeOf(halt), halt.thrown?.message, await halt.lookUp(0, ["names", "0", "0"])]),
  ).toEqual([["exception tests/outer.rs:4", "not empty", { kind: "string", text: "é" }]]);
  expect(await debuggee.ended).toEqual({ code: 101 });
});
