import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { at, debug, localsOf, needsAll, placeOf, project } from "./support.ts";

const MODULE = { "go.mod": "module sample\ngo 1.22\n" };
const tests = (name: string) => `package ${name}
import "testing"
func TestFine(t *testing.T) { t.Log("fine ran") }
func TestPanics(t *testing.T) {
	stock := map[string]int{"a b": 1}
	panic(stock["a b"])
}
`;

test("halts at a panic in a test, in the package that the breakpoints are in", async (context) => {
  needsAll(context, "delve");
  const folder = project({ ...MODULE, "a/a_test.go": tests("a"), "b/b_test.go": tests("b") });
  await expect(debug(folder, ["go", "test", "./..."])).rejects.toThrow("Name one of: ./a, ./b.");

  const command = ["go", "test", "-v", "./...", "-run", "Panics", "-count=1"];
  const { debuggee, toEnd } = await debug(folder, command, { breakpoints: [at("b/b_test.go", 3)] });
  expect(await toEnd(async (halt) => [placeOf(halt), await halt.lookUp(0, ["stock", "a b"])])).toEqual([
    ["exception b/b_test.go:6", { kind: "plain", text: "1" }],
  ]);
  expect(await debuggee.ended).toEqual({ code: 2 });
  expect(debuggee.output.whole).toMatch(/^=== RUN {3}TestPanics/);
  expect(debuggee.caveats()).toEqual([expect.stringContaining("./b")]);
  expect(readdirSync(folder, { recursive: true })).toHaveLength(5);
});

test("gives the compiler's error", async (context) => {
  needsAll(context, "delve");
  const folder = project({ "main.go": "package main\nfunc main() { nonesuch() }\n" });
  await expect(debug(folder, ["go", "run", "main.go", "x"])).rejects.toThrow("main.go:2:15: undefined: nonesuch");
});

test("misses no goroutine of a built program, and shows a deadlock in its own code", async (context) => {
  needsAll(context, "delve");
  const source = `package main
func work(n int, done chan int) {
	done <- n
}
func main() {
	done := make(chan int, 40)
	for n := range 40 { go work(n, done) }
	for { <-done }
}
`;
  const build = ["env", "CGO_ENABLED=0", "go", "build", "-gcflags=-N -l", "-o", "built"];
  const { toEnd } = await debug(project({ ...MODULE, "main.go": source }, build), ["./built"], {
    breakpoints: [at("main.go", 3)],
  });
  const seen = await toEnd(async (halt) => ({ place: placeOf(halt), thrown: halt.thrown, ...(await localsOf(halt)) }));
  expect(seen.pop()).toMatchObject({
    place: "exception main.go:8",
    thrown: { type: "fatal error", message: expect.stringContaining("deadlock") },
    done: { text: "chan int" },
  });
  expect(seen).toHaveLength(40);
});

test("counts a breakpoint that a step comes to", async (context) => {
  needsAll(context, "delve");
  const folder = project({ "main.go": "package main\nfunc main() {\n\tprintln(1)\n\tprintln(2)\n}\n" });
  const { halt, after } = await debug(folder, ["go", "run", "main.go"], {
    breakpoints: [at("main.go", 3), at("main.go", 4)],
  });
  expect(placeOf(await after(await halt(), "over"))).toBe("breakpoint main.go:4");
});
