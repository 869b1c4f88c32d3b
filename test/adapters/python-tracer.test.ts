import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Value, Variable } from "../../src/core/debug/value.ts";
import { Breakpoint } from "../../src/relay/debug/breakpoint.ts";
import { CAPS, Findings } from "../../src/relay/debug/probe/findings.ts";
import { preparePythonAgent } from "../../src/relay/debug/python/agent.ts";
import { openRoot } from "../../src/relay/root.ts";
import type { Command } from "../../src/relay/run/command.ts";
import { Output } from "../../src/relay/run/output.ts";
import { ProcessTree } from "../../src/relay/run/process-tree.ts";
import { spanLines } from "../../src/relay/syntax/source-function.ts";
import { needs } from "../support/programs.ts";
import { scratch, write } from "../support/projects.ts";

type Place = { line: number; name?: string; file?: string; condition?: string; expressions?: string[] };
type Run = { argv: Command["argv"]; places?: Place[]; env?: Record<string, string>; killAt?: string };

/** `python3`, and each other supported version on the PATH. */
function pythons() {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => existsSync(folder));
  const names = folders.flatMap((folder) => readdirSync(folder)).filter((name) => /^python3\.([89]|\d\d)$/.test(name));
  const versions = [...new Set(names), "python3"].map((name) => [spawnSync(name, ["-V"]).stdout?.toString(), name]);
  return [...new Map(versions.filter(([version, name]) => version || name === "python3")).values()];
}

function project(files: string | Record<string, string>) {
  return write(join(scratch(), "año nuevo"), typeof files === "string" ? { "main.py": files } : files);
}

async function trace(cwd: string, { argv, places = [], env = {}, killAt }: Run) {
  const probes = places.map(({ file = "main.py", line, name, condition, expressions = [] }) => ({
    breakpoint: new Breakpoint({
      id: file,
      label: file,
      covers: (path) => path === file,
      file,
      line,
      condition,
      function: name ? spanLines([name], line, line) : undefined,
    }),
    expressions,
  }));
  const tracer = await preparePythonAgent(await openRoot(cwd), { argv, cwd, env }, probes);
  onTestFinished(tracer.remove);
  const tree = await ProcessTree.start({ argv, cwd, env: { ...env, ...tracer.env } });
  onTestFinished(() => tree.kill());
  const output = new Output();
  output.follow(tree.child.stdout);
  output.follow(tree.child.stderr);
  if (killAt) await expect.poll(() => output.whole).toContain(killAt);
  else await tree.ended;
  await tree.kill();
  const findings = new Findings();
  await tracer.collect(findings);
  return {
    ...(await tree.ended),
    output: output.whole,
    notes: [...findings.notes],
    throws: findings.throws,
    failed: findings.failed,
    tallies: probes.map(({ breakpoint }) => breakpoint),
    hits: probes.map((probe) => findings.listHits(probe)),
  };
}

function show({ kind, text, members, omitted }: Value): string {
  const rest = omitted ? [`+${omitted}`] : [];
  if (kind === "plain") return text;
  if (kind === "string") return [`"${text}"`, ...rest].join("");
  const inner = (members ?? []).map(({ name, value }) => (kind === "list" ? show(value) : `${name}: ${show(value)}`));
  return `${text}${kind === "list" ? "[" : "{"}${[...inner, ...rest].join(", ")}${kind === "list" ? "]" : "}"}`;
}

function shown(variables: Variable[] = []) {
  return Object.fromEntries(variables.map(({ name, value }) => [name, show(value)]));
}

const linesOf = (source: string) => source.split("\n").map((text, index) => ({ text, line: index + 1 }));
const marked = (source: string) => linesOf(source).filter(({ text }) => text.endsWith("# here"));

/** Each `# n` is how often that line's statement runs. */
const STATEMENTS = `import asyncio, contextlib  # 1
def add(*terms, start=0):  # 5
    """Adds."""
    return sum(terms, start)  # 5
def brief(x): return x  # 2
def closing(fails):
    try:  # 2
        handle = [1 / (not fails)]  # 2
        spare = handle
    except ZeroDivisionError:  # 1
        handle = []  # 1
        raise  # 1
    finally:
        handle.clear()  # 2
        del handle  # 2
def each(items):
    for item in items:  # 1
        yield item  # 3
async def wait(n):
    await asyncio.sleep(0.001)  # 2
    return await asyncio.sleep(  # 2
        0.001, n)
async def both():
    return await asyncio.gather(wait(1), wait(2))  # 1
def main(items, guard):
    total = add(  # 1
        add(1),  # 1
        add(2),
        start=add(3),
    )
    squares = [n * n for n in items]  # 1
    odd = [  # 1
        n
        for n in items
        if n % 2
    ]
    table = {  # 1
        "a": brief(1),
        "b": brief(2),
    }
    ranked = sorted(each(items), key=lambda n: -n)  # 1
    with guard:  # 1
        total += add(*(n for n in items))  # 1
    while total > 9:  # 4
        total -= 1  # 3
    for n in items:
        if (n > 1 and  # 3
                n < 3):
            total += 1  # 1
        else:  # 2
            total -= 1
    with contextlib.suppress(ZeroDivisionError):  # 1
        closing(False)
        closing(True)
    return total  # 1
def first(items):
    found = None
    for item in items:
        if item:
            found = item
            break
    return found  # 3
first([]), first([0]), first([1])
class Shelf:  # 1
    size = 3  # 1
main([1, 2, 3], contextlib.nullcontext())  # 1
asyncio.run(both())  # 1
`;

describe.for(pythons())("%s", (python) => {
  const run = (source: string, places: Place[] = marked(source), rest: Partial<Run> = {}) =>
    trace(project(source), { argv: [python, "main.py"], places, ...rest });
  const it = test.extend<{ installed: undefined }>({
    installed: [async ({ skip }, use) => use(needs({ skip }, python, [python, "-V"])), { auto: true }],
  });

  it("shows parameters, locals, and the outer data that a function names", async () => {
    const source = `import os
RATE, UNUSED, size = 3, 4, 5
def outer(step):
    def price(item, *rest):
        total = item["cost"] * RATE + step
        return total, os.sep, outer, rest and rest.size  # here
    return price
outer(1)({"cost": 2})  # here
`;
    const [inner, top] = marked(source);
    const expressions = ["[total + n for n in (1, 2)]", "nothing", "1 +", "(total := 0)", "total is 7"];
    const { hits, output } = await run(source, [{ ...inner, expressions }, top]);
    expect(Object.entries(shown(hits[0][0].locals)).join(" ")).toBe(
      "item,{cost: 2} rest,tuple[] total,7 step,1 RATE,3",
    );
    expect(Object.values(shown(hits[0][0].expressions))).toEqual([
      "[8, 9]",
      "<threw NameError: name 'nothing' is not defined>",
      expect.stringContaining("<threw SyntaxError: "),
      "0",
      "True",
    ]);
    expect(shown(hits[1][0].locals)).toEqual({ RATE: "3", UNUSED: "4", size: "5" });
    expect(output).toBe("");
  });

  it("counts one hit for each execution of a statement", async () => {
    const counted = linesOf(STATEMENTS).filter(({ text }) => /# \d$/.test(text));
    const { tallies, output, notes, throws } = await run(STATEMENTS, counted);
    expect({ output, notes }).toEqual({ output: "", notes: [] });
    expect(counted.map(({ text }, index) => text.replace(/\d$/, String(tallies[index].hits)))).toEqual(
      counted.map(({ text }) => text),
    );
    expect(throws.map(({ type }) => type)).toEqual(["ZeroDivisionError"]);
  });

  it("pairs each call of a function with its result", async () => {
    const source = `import asyncio, functools
def fact(n): return 1 if n < 2 else n * fact(n - 1)
@functools.lru_cache()
def drain(n):
    """Counts down."""
    while n > 0:
        n -= 1
    def inner(): pass
    return "empty"
async def load(n):
    await asyncio.sleep(0.03 - n / 100)
    try:
        return 6 // (n - 2)
    finally:
        n = 0
async def main():
    await asyncio.gather(load(1), load(2), load(3), return_exceptions=True)
fact(3), drain(3), asyncio.run(main())
`;
    const places = Object.entries({ fact: 2, drain: 4, load: 10 }).map(([name, line]) => ({ name, line }));
    const { hits, notes } = await run(source, places);
    expect(
      hits.map((calls) => calls.map(({ locals, result }) => `${shown(locals).n} → ${result && show(result)}`)),
    ).toEqual([
      ["3 → 6", "2 → 2", "1 → 1"],
      ['3 → "empty"'],
      ["1 → -6", expect.stringMatching(/^2 → <threw ZeroDivisionError/), "3 → 6"],
    ]);
    expect(notes).toEqual([]);
  });

  it.for(["unittest", "pytest"])(
    "tells how each test ended under %s, and changes no result",
    async (runner, { skip }) => {
      needs({ skip }, `${runner} for ${python}`, [python, "-c", `import ${runner}`]);
      const source = `import unittest
def see(n):
    return n  # here
class A(unittest.TestCase):
    def test_a(self): see(1)
    def test_b(self):
        for n in (2, 3):
            with self.subTest(n=n): self.assertNotEqual(see(n), 3)
    @unittest.expectedFailure
    def test_c(self): see(4) / 0
    def test_d(self): self.skipTest(str(see(5)))
class B(unittest.TestCase):
    def setUp(self): raise OSError(see(6))
    def test_e(self): pass
`;
      const argv: Run["argv"] = [python, "-m", runner, "main.py"];
      const { hits, failed, output } = await run(source, marked(source), { argv });
      expect(hits[0].map(({ test }) => `${test?.name.replace("::", ".")} ${test?.status}`)).toEqual([
        "A.test_a passed",
        "A.test_b failed",
        "A.test_b failed",
        "A.test_c skipped",
        "A.test_d skipped",
        "B.test_e failed",
      ]);
      expect(failed.map(({ failure }) => failure?.message)).toEqual(["3 == 3", "6"]);
      expect(output).toMatch(/2 failed, .*1 skipped, 1 xfailed|failures=1, errors=1, skipped=1, expected failures=1/);
    },
  );

  it("moves on from a line without code, and says when there is none", async () => {
    const places = [{ line: 2 }, { line: 9 }, { line: 1, file: "unused.py" }, { line: 1, file: "main.js" }];
    const { tallies } = await run("a = 1\n\n# why\nb = 2\n", places);
    expect(tallies).toMatchObject([
      { isLoaded: true, boundLine: 4, hits: 1, obstacle: undefined },
      { isLoaded: true, hits: 0, obstacle: "main.py has no code at or after line 9." },
      { isLoaded: false },
      { isLoaded: false },
    ]);
  });

  it("counts conditions exactly and caps hits, in a program that is then killed", async () => {
    const source = 'import time\nfor n in range(100_000):\n    last = n\nprint("ready", flush=True)\ntime.sleep(60)\n';
    const places = [{ line: 3, condition: "n == 77" }, { line: 3, condition: "1 / (n % 2) > 5" }, { line: 3 }];
    const { tallies, hits, signal } = await run(source, places, { killAt: "ready" });
    expect(signal).toBe("SIGKILL");
    expect(tallies).toMatchObject([
      { hits: 1, timesFalse: 99_999, timesThrew: 0 },
      { hits: 0, timesFalse: 50_000, timesThrew: 50_000, conditionError: "ZeroDivisionError: division by zero" },
      { hits: CAPS.hits },
    ]);
    expect(shown(hits[0][0].locals)).toEqual({ n: "77", last: "76" });
  });

  it("follows threads, forks, spawns and subprocesses, in order", async () => {
    const source = `import multiprocessing, subprocess, sys, threading
def work(who):
    for turn in range(3):
        done = who
if __name__ == "__main__":
    work("main")
    if len(sys.argv) == 1:
        workers = [threading.Thread(target=work, args=("thread",))]
        workers += [multiprocessing.get_context(how).Process(target=work, args=(how,)) for how in ("fork", "spawn")]
        for worker in workers:
            worker.start()
            worker.join()
        subprocess.run([sys.executable, "main.py", "child"])
`;
    const { hits, tallies } = await run(source, [{ line: 4, condition: "turn == 1" }]);
    expect(hits[0].map(({ locals }) => shown(locals).who).join(" ")).toBe('"main" "thread" "fork" "spawn" "main"');
    expect(tallies[0].timesFalse).toBe(10);
  });

  it("writes well-known values naturally", async () => {
    const expected = {
      "None, True, 1.5, range(3), b'a'": "tuple[None, True, 1.5, range(0, 3), b'a']",
      "decimal.Decimal('1.10')": "Decimal('1.10')",
      "datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc)": "datetime('2020-01-02T00:00:00+00:00')",
      "datetime.date(2020, 1, 2)": "date('2020-01-02')",
      "pathlib.PurePosixPath('a/b')": "PurePosixPath('a/b')",
      "uuid.UUID(int=1)": "UUID('00000000-0000-0000-0000-000000000001')",
      "enum.IntEnum('Size', 'BIG').BIG": "Size.BIG",
      "collections.namedtuple('Point', 'x y')(1, 2)": "Point{x: 1, y: 2}",
      "dataclasses.make_dataclass('Box', ['side'])(4)": "Box{side: 4}",
      "{1}, collections.deque([2])": "tuple[set[1], deque[2]]",
      "collections.defaultdict(list, {(1, 'a'): [], 2: 3})": "defaultdict{(1, 'a'): [], 2: 3}",
      recent: "OrderedDict{b: 2, a: 1}",
      "ValueError('no')": "ValueError('no')",
      "10 ** 5000": "<int of 16610 bits>",
      "'é' * 5000": `"${"é".repeat(4000)}"+1000`,
      "[0] * 10 ** 6": `[${"0, ".repeat(50)}+999950]`,
      cycle: "[[[+1]]]",
    };
    const source = `import collections, dataclasses, datetime, decimal, enum, pathlib, uuid
recent = collections.OrderedDict(a=1, b=2)
recent.move_to_end("a")
cycle = []
cycle.append(cycle)
print(end="")`;
    const { hits } = await run(source, [{ line: 6, expressions: Object.keys(expected) }]);
    expect(shown(hits[0][0].expressions)).toEqual(expected);
  });

  it("runs none of the program's code to read a value", async () => {
    const source = `import datetime
def loud(*arguments):
    print("ran")
NAMES = "repr str getattr getattribute len iter getitem bool eq format".split()
TRAPS = {**{f"__{name}__": loud for name in NAMES}, "items": loud, "keys": loud, "__class__": property(loud)}
Meta = type("Meta", (type,), {"__getattribute__": loud, "__eq__": loud, "__hash__": loud, "__repr__": loud})
def trap(base, *arguments, **extra):
    return Meta("Trap", (base,), {**TRAPS, **extra})(*arguments)
def main(record, slotted, hidden, mapping, items, text, number, when, lazy):
    object.__setattr__(record, "a", 1)
    object.__setattr__(slotted, "b", 2)
    print(next(lazy))  # here
zone = trap(datetime.tzinfo, utcoffset=loud)
main(trap(object, size=property(loud)), trap(object, __slots__=("b", "c")), trap(object, __dict__=property(loud)),
     trap(dict, {"k": 1}), trap(list, [1]), trap(str, "s"), trap(int, 7), datetime.datetime(2020, 1, 2, tzinfo=zone),
     (n for n in [9]))
`;
    const { hits, output } = await run(source);
    expect(output).toBe("9\n");
    expect(shown(hits[0][0].locals)).toEqual({
      record: "Trap{a: 1}",
      slotted: "Trap{b: 2}",
      hidden: "<Trap>",
      mapping: "Trap{k: 1}",
      items: "Trap[1]",
      text: '"s"',
      number: "7",
      when: "datetime('2020-01-02T00:00:00', <Trap>)",
      lazy: "<generator <genexpr>>",
    });
  });

  it("records each exception once, with its cause and whether it was caught", async () => {
    const { throws, code } = await run(`import json, threading
def parse(text):
    try:
        return json.loads(text)
    except ValueError as error:
        text = "changed"
        raise LookupError("bad feed") from error
def load():
    try:
        parse("{")
    except LookupError as error:
        raise error
worker = threading.Thread(target=lambda: {}["key"])
worker.start()
worker.join()
load()
`);
    expect(code).toBe(1);
    expect(throws).toMatchObject([
      { type: "KeyError", message: "'key'", isUncaught: true },
      { type: "JSONDecodeError", isUncaught: false, causeIdentity: undefined },
      { type: "LookupError", message: "bad feed", isUncaught: true, causeIdentity: throws[1].identity },
    ]);
    const places = throws[1].frames.map(({ name, path, line }) => `${name} ${path}:${line}`);
    expect(places).toEqual(["parse main.py:4", "load main.py:10", "<module> main.py:16"]);
    expect(shown(throws[1].frames[0].locals)).toEqual({ text: '"{"' });
  });

  const NOISY = `def check(n):
    raise ValueError(f"bad {n}")
def test_all():
    for n in range(20_000):
        try:
            check(n)
        except ValueError:
            pass
    check(-1)
`;

  it("keeps the uncaught exception after many caught ones from its line", async () => {
    const { throws, notes } = await run(`${NOISY}test_all()\n`);
    expect(throws).toHaveLength(CAPS.throwsPerPlace + 1);
    expect(throws.filter(({ isUncaught }) => isUncaught)).toMatchObject([{ message: "bad -1" }]);
    expect(shown(throws.at(-1)?.frames[0].locals)).toEqual({ n: "-1" });
    expect(notes).toEqual([expect.stringContaining("more than 100 exceptions")]);
  });

  it("sees failures under pytest, and no skips or temporaries", async ({ skip }) => {
    needs({ skip }, `pytest for ${python}`, [python, "-c", "import pytest"]);
    const source = `import pytest
${NOISY}def test_skip():
    pytest.skip("later")
def test_sum():
    total = 3
    assert total == max(  # here
        4, total)
`;
    const argv: Run["argv"] = [python, "-m", "pytest", "-q", "main.py"];
    const { throws, tallies } = await run(source, marked(source), { argv });
    expect(tallies[0].hits).toBe(1);
    expect(throws.slice(CAPS.throwsPerPlace)).toMatchObject([{ message: "bad -1" }, { type: "AssertionError" }]);
    expect(shown(throws.at(-1)?.frames[0].locals)).toEqual({ total: "3" });
  });

  it("goes on after a stack overflow", async () => {
    const source = `def down(n):
    return down(n + 1)
try:
    down(0)
except RecursionError:
    pass
after = 1
down(after)
`;
    for (const extra of [[], [{ line: 2, condition: "n < 0 or n > 950" }]]) {
      const { throws, tallies, output, notes } = await run(source, [{ line: 8 }, ...extra]);
      expect(tallies[0].hits).toBe(1);
      expect(throws.map(({ type, isUncaught }) => `${type} ${isUncaught}`)).toEqual([
        "RecursionError false",
        "RecursionError true",
      ]);
      expect(throws[1].frames).toHaveLength(CAPS.frames);
      expect(output).not.toContain("_dejabug");
      expect(notes).toEqual([]);
    }
  });

  it("places a syntax error", async () => {
    const { throws } = await run("a = 1\nb = = 2\n");
    expect(throws).toMatchObject([
      { type: "SyntaxError", message: "invalid syntax", isUncaught: true, frames: [{ path: "main.py", line: 2 }] },
    ]);
  });

  it("leaves the path, the project's modules, its sitecustomize and the output as they were", async () => {
    const root = project({
      "lib/sitecustomize.py": 'print("customised")',
      ...Object.fromEntries(["json", "opcode", "mmap"].map((name) => [`lib/${name}.py`, "MINE = True"])),
      "main.py": `import sys, json, opcode, sitecustomize
print(sys.path, json.MINE, opcode.MINE, sitecustomize.__file__, "\\d", flush=True)
raise ValueError("end")`,
    });
    const env = { PYTHONPATH: join(root, "lib"), PYTHONDONTWRITEBYTECODE: "1", PYTHONUNBUFFERED: "1" };
    const plain = spawnSync(python, ["main.py"], { cwd: root, env: { ...process.env, ...env }, encoding: "utf8" });
    const { output, tallies } = await trace(root, { argv: [python, "main.py"], env, places: [{ line: 3 }] });
    expect(output.split("\n").sort()).toEqual(`${plain.stdout}${plain.stderr}`.split("\n").sort());
    expect(tallies[0].hits).toBe(1);
  });

  it("follows a script that sets its own PYTHONPATH, into the same virtualenv", async () => {
    const root = project({
      "src/lib.py": "a = 1",
      "main.py": 'import os, sys, lib\nprint(sys.executable, sys.prefix, sys.path, sys.argv, os.environ["PATH"])',
    });
    spawnSync(python, ["-m", "venv", "--without-pip", ".venv"], { cwd: root });
    const env = { PATH: [join(root, ".venv/bin"), process.env.PATH].join(delimiter) };
    const script = "PYTHONPATH=src python main.py 'a b' ''; PYTHONPATH=src python3 main.py";
    const plain = spawnSync("sh", ["-c", script], { cwd: root, env: { ...process.env, ...env }, encoding: "utf8" });
    const places = [{ file: "src/lib.py", line: 1 }];
    const { output, tallies } = await trace(root, { argv: ["sh", "-c", script], env, places });
    expect(output).toContain(".venv/bin/python3 ");
    expect(output).toBe(plain.stdout);
    expect(tallies[0].hits).toBe(2);
  });

  it("knows own code through a symlink and a chdir, and leaves out a venv", async () => {
    const link = join(scratch(), "link");
    const files = {
      "env/site-packages/tool.py": "def call(action):\n    try:\n        {}[0]\n    except KeyError:\n        action()",
      "main.py": 'import os, tool\nos.chdir("env")\ndef fail():\n    1 / 0\ntool.call(fail)',
    };
    symlinkSync(project(files), link);
    const env = { PYTHONPATH: join(link, "env/site-packages") };
    const { throws, tallies } = await trace(link, { argv: [python, "./main.py"], env, places: [{ line: 4 }] });
    expect(tallies[0].hits).toBe(1);
    expect(throws).toMatchObject([{ frames: [{ path: "main.py", line: 4 }, { line: 5 }] }]);
  });

  it("either survives another tracer or says that it did not", async () => {
    const { tallies, notes } = await run("import sys\nsys.settrace(None)\ndef f():\n    return 1  # here\nf()");
    expect(notes).toEqual(tallies[0].hits ? [] : [expect.stringContaining("switched off")]);
  });

  it("says when no process loaded it", async () => {
    const { notes } = await run("a = 1  # here", undefined, { argv: [python, "-I", "main.py"] });
    expect(notes).toEqual([expect.stringContaining("No Python process")]);
  });
});

test("shims only programs that exist, and lets a version manager find the next of its name", async (context) => {
  needs(context, "a POSIX shell", ["/bin/sh", "-c", ":"]);
  const root = project({
    "manager/pytest": `#!/bin/sh
[ -z "$WAS_MANAGED" ] || exit 9
next=$(IFS=:; for each in $PATH; do [ "$each/pytest" = "$0" ] || { echo "$each/pytest"; break; }; done)
WAS_MANAGED=1 exec "$next"`,
    "system/pytest": '#!/bin/sh\necho "$PYTHONPATH"',
  });
  for (const folder of ["manager", "system"]) chmodSync(join(root, folder, "pytest"), 0o755);
  const { output } = await trace(root, {
    argv: ["/bin/sh", "-c", "command -v python; PYTHONPATH=src pytest"],
    env: { PATH: [join(root, "manager"), join(root, "system")].join(delimiter) },
  });
  expect(output).toMatch(/^[^:\n]+dejabug-\w+:src\n$/);
});

test("has a private folder, ignores what it cannot read there, and removes it", async () => {
  const cwd = project("");
  const tracer = await preparePythonAgent(await openRoot(cwd), { argv: ["node"], cwd, env: { PYTHONPATH: "" } }, []);
  const folder = tracer.env.PYTHONPATH;
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  const outside = {
    event: "throw",
    type: "E",
    message: "",
    identity: "1",
    frames: [{ name: "f", path: "/x", line: 1 }],
  };
  write(folder, {
    "a.events": `junk\n1 {"event":"hit","probe":7,"locals":[],"expressions":[]}\n2 ${JSON.stringify(outside)}\n3 {"ev`,
    "a.0.tally": "short",
  });
  const findings = new Findings();
  await tracer.collect(findings);
  await tracer.remove();
  expect(findings).toEqual(new Findings());
  expect(existsSync(folder)).toBe(false);
});
