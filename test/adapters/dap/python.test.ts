import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { activateVirtualenv } from "../../../src/relay/debug/dap/virtualenv.ts";
import { openRoot } from "../../../src/relay/root.ts";
import { at, commandIn, currentPython, debug, localsOf, needsAll, placeOf, project } from "./support.ts";

const python = currentPython();

test("borrows debugpy for a virtualenv, and lends it nothing else", async (context) => {
  needsAll(context, "debugpy");
  const folder = project({
    "app/tool": "#!/usr/bin/env python3\nimport subprocess, sys\nsubprocess.run([sys.executable, '-m', 'child'])\n",
    "app/child.py":
      "import sys\nlent = [each for each in sys.path if 'dist-packages' in each]\nprint(sys.prefix, lent)\n",
  });
  execFileSync("python3", ["-m", "venv", "--without-pip", ".venv"], { cwd: folder });
  chmodSync(join(folder, "app/tool"), 0o755);
  const { debuggee, toEnd } = await debug(folder, ["app/tool"], {
    breakpoints: [at("app/child.py", 3)],
    env: { PYTHONPATH: join(folder, "app") },
  });
  expect(await toEnd(placeOf)).toEqual(["breakpoint app/child.py:3"]);
  expect(debuggee.output.whole).toBe(`${folder}/.venv []\n`);
});

test("finds the nearest virtualenv, and none above the root", async () => {
  const folder = project({ "venv/pyvenv.cfg": "", "api/.venv/pyvenv.cfg": "", "api/src/a.py": "" });
  mkdirSync(join(folder, "web"));
  const found = async (root: string, cwd: string) =>
    (
      await activateVirtualenv(
        await openRoot(join(folder, root)),
        commandIn(join(folder, cwd), ["python"], { VIRTUAL_ENV: "" }),
      )
    ).env.VIRTUAL_ENV;
  expect(await found(".", "api/src")).toBe(join(folder, "api/.venv"));
  expect(await found(".", "web")).toBe(join(folder, "venv"));
  expect(await found("web", "web")).toBe("");
});

test("halts where an exception escapes a test, and not where one is expected", async (context) => {
  needsAll(context, "debugpy", "pytest");
  const folder = project({
    "test_it.py": `import pytest
def test_expected():
    with pytest.raises(KeyError):
        {}["a"]
def test_skipped():
    pytest.skip("no")
def test_wrong():
    total = 2
    assert total == 3
`,
  });
  const { debuggee, toEnd } = await debug(folder, ["pytest", "-q"], { env: { PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" } });
  expect(await toEnd(async (halt) => [placeOf(halt), halt.thrown, await localsOf(halt)])).toMatchObject([
    ["exception test_it.py:9", { type: "AssertionError", isUncaught: true }, { total: { text: "2" } }],
  ]);
  expect(await debuggee.ended).toMatchObject({ code: 1 });
});

test("runs none of the program's code to read its values", async (context) => {
  needsAll(context, "a current debugpy");
  const folder = project({
    "main.py": `import collections, datetime, enum
def loud(*args): print("ran"); return 0
class Meta(type): __eq__ = __getattr__ = loud; __hash__ = type.__hash__
class Sly(metaclass=Meta):
    __repr__ = __str__ = __len__ = __getattr__ = __dir__ = loud
    size = __class__ = property(loud)
class Slotted: __slots__ = ("a", "unset")
class Rows(list): __iter__ = __len__ = __getitem__ = loud
def main():
    sly = Sly(); sly.kept = 1; slotted = Slotted(); slotted.a = 2; rows = Rows([3]); locals = loud
    point = collections.namedtuple("Point", "x")(4); day = datetime.date(2020, 1, 2); red = enum.Enum("Ink", "RED").RED
    pass
main()
`,
  });
  const { debuggee, toEnd } = await debug(folder, [python, "main.py"], { breakpoints: [at("main.py", 12)] });
  const only = (name: string, text: string) => ({ members: [{ name, value: { text } }] });
  expect(await toEnd(localsOf)).toMatchObject([
    {
      sly: only("kept", "1"),
      slotted: only("a", "2"),
      rows: only("0", "3"),
      point: only("x", "4"),
      day: { text: "date('2020-01-02')" },
      red: { text: "Ink.RED" },
    },
  ]);
  expect(debuggee.output.whole).toBe("");
});

test("looks a value up by the names that it is shown with", async (context) => {
  needsAll(context, "a current debugpy");
  const folder = project({ "main.py": 'cells = {(1, "a"): [5]}; error = KeyError("k", 2)\npass\n' });
  const { halt } = await debug(folder, [python, "main.py"], { breakpoints: [at("main.py", 2)] });
  const here = await halt();
  expect((await localsOf(here)).cells.members).toMatchObject([{ name: "(1, 'a')" }]);
  expect(await here.lookUp(0, ["cells", "(1, 'a')", "0"])).toEqual({ kind: "plain", text: "5" });
  expect(await here.lookUp(0, ["error", "args", "1"])).toEqual({ kind: "plain", text: "2" });
  await expect(here.lookUp(0, ["error", "args", "1", "real"])).rejects.toThrow("It has: nothing.");
});

test("keeps its helper off the project's path, and apart from the project's modules", async (context) => {
  needsAll(context, "a current debugpy");
  const names = ["helper", "dap", "python", "values", "scope"];
  const folder = project({
    ...Object.fromEntries([...names, "_dejabug_helper"].map((name) => [`${name}.py`, `print("${name}")`])),
    "main.py": `import sys, ${names.join(", ")}\nours = [each for each in sys.path if "helper" in each]\npass\n`,
  });
  const { debuggee, toEnd } = await debug(folder, [python, "main.py"], {
    breakpoints: [at("main.py", 3)],
    env: { PYTHONPATH: folder },
  });
  expect(await toEnd(localsOf)).toEqual([{ ours: { kind: "list", text: "", members: [] } }]);
  expect(debuggee.output.whole).toBe(`${names.join("\n")}\n`);
});

test("misses no thread and no forked process", async (context) => {
  needsAll(context, "a current debugpy");
  const folder = project({
    "main.py": `import multiprocessing, threading
barrier = threading.Barrier(4)
def work(n):
    if n < 4: barrier.wait()
    return n
threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
threads.append(multiprocessing.get_context("fork").Process(target=work, args=(4,)))
for each in threads[:4]: each.start()
for each in threads[:4]: each.join()
threads[4].start(); threads[4].join()
`,
  });
  const { toEnd } = await debug(folder, [python, "main.py"], { breakpoints: [at("main.py", 5)] });
  const seen = await toEnd(async (halt) => [halt.thread, (await halt.lookUp(0, ["n"])).text]);
  expect(seen.map(([, n]) => n).sort()).toEqual(["0", "1", "2", "3", "4"]);
  expect(new Set(seen.map(([thread]) => thread)).size).toBe(5);
});

test("halts at a caught exception when asked for all, and evaluates a condition once", async (context) => {
  needsAll(context, "a current debugpy");
  const folder = project({
    "main.py":
      "seen = []\nfor i in range(2000):\n    pass\ntry:\n    int('x')\nexcept ValueError:\n    print(len(seen))\n",
  });
  const last = at("main.py", 3, "seen.append(i) or i == 1999");
  const { debuggee, toEnd } = await debug(folder, [python, "main.py"], { breakpoints: [last], exceptions: "all" });
  expect(await toEnd((halt) => [placeOf(halt), halt.thrown?.isUncaught])).toEqual([
    ["breakpoint main.py:3", undefined],
    ["exception main.py:5", false],
  ]);
  expect(last.timesFalse).toBe(1999);
  expect(debuggee.output.whole).toBe("2000\n");
});
