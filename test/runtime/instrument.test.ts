import { chmodSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withoutMarkers } from "../../src/core/instruments/markers.ts";
import { savedText } from "../../src/relay/files/saved-text.ts";
import { insertMarker } from "../../src/relay/instruments/insert.ts";
import { openRoot } from "../../src/relay/root.ts";
import { runCli } from "../support/cli.ts";
import { needs } from "../support/programs.ts";
import { git, scratch, write } from "../support/projects.ts";
import { instrumenter, PROGRAMS, shell } from "./instrument-support.ts";

const { JavaScript: JS } = PROGRAMS;
const crlf = (text) => text.replaceAll("\n", "\r\n");

describe.for(Object.entries(PROGRAMS))("%s", ([name, program]) => {
  const { file, text, line, condition, shown } = program;

  test.for([
    ["LF", `${text.replaceAll("\t", "    ")}\n`],
    ["a BOM, CRLF, tabs and no final newline", `\ufeff${crlf(text)}`],
  ])("with %s it builds, prints the value, and is restored", async ([, saved], context) => {
    needs(context, name, program.needs);
    const dev = await instrumenter({ [file]: saved });
    chmodSync(join(dev.root, file), 0o751);

    const first = await dev.instrument(file, line, "item", { hypothesis: "item is empty" });
    expect(first).toMatchObject({ markerTag: "DBG_001", file, hypothesis: "item is empty" });
    expect(first.nextStep).toContain("debug_probe");
    await dev.instrument(file, first.line + 1, '"{%d}\\\\"', { condition });
    expect(dev.running.printed.stdout).toContain(`wrote ${file}:${first.line}: ${first.code}`);
    const marked = dev.text(file);
    expect(marked.split("\r\n").length).toBe(saved.includes("\r") ? marked.split("\n").length : 1);

    const printed = (await shell(dev.root, program.run())).split("\n");
    expect(printed.slice(0, 2)).toEqual([`[DBG_001] item = ${shown("a")}`, `[DBG_001] item = ${shown("b")}`]);
    expect(printed[2]).toMatch(/^\[DBG_002\] "\{%d\}\\\\" = ['"]?\{%d\}\\/);
    expect(printed[3]).toBe("done 2");

    expect(await dev.cleanup()).toMatchObject({ removed: 2, files: [file], left: [], verified: true });
    expect(dev.bytes(file)).toEqual(Buffer.from(saved));
    expect(statSync(join(dev.root, file)).mode & 0o777).toBe(0o751);
  });
});

test("UTF-16 and Windows-1252 files keep their encoding", async () => {
  const text = 'const café = "é";\r\nconsole.log(café);';
  const files = {
    "le.js": Buffer.from(`\ufeff${text}`, "utf16le"),
    "be.js": Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    "old.js": Buffer.from(text, "latin1"),
  };
  const dev = await instrumenter(files);
  for (const file of Object.keys(files)) await dev.instrument(file, 2, "café");
  expect(dev.bytes("le.js").toString("utf16le")).toContain('\r\nconsole.log("[DBG_001] café =", café);');
  expect(dev.bytes("old.js").toString("latin1")).toContain('\r\nconsole.log("[DBG_003] café =", café);');
  expect((await dev.refusal("old.js", 1, '"→"')).message).toContain("encoding");
  expect(await dev.cleanup()).toMatchObject({ removed: 3, verified: true });
  for (const [file, bytes] of Object.entries(files)) expect(dev.bytes(file)).toEqual(bytes);
});

/** Each line ends in what becomes of a marker before it: `ok`, or words from the refusal. */
const PLACES = {
  "a.tsx": `"use client"; // directive
import x from "x"; // ok
/* a comment
   of two lines */ // comment
class A { // ok
  @observed // class body
  field = 1; // decorator
  method(a) { // class body
    if (a) // ok
      a(); // no braces
    else // middle
      a(1); // no braces
    if (a) { // ok
    } else { // branch
    } // ok
    switch (a) { // ok
      case 1: // branch
        a(\` // ok
          text\`); // string
    } // middle
    const b = a // ok
    ;[a].map(b) // ok
    return ( // ok
      <p> // middle
        <b /> // JSX
      </p> // JSX
    ); // middle
  } // leaves it
} // class body
function f(a: string): void; // ok
function f(a) {} // overloads`,
  "a.py": `"""Text.""" # docstring
from __future__ import annotations # __future__
@decorated # ok
def f(a): # decorator
    """Text. # docstring
    More.""" # string
    global x # prior to global
    if a: # ok
        a(1, # ok
          2) # middle
    else: # branch
        # comment
        pass # ok
    match a: # ok
        case 1: # branch
            pass # ok
class A: # ok
    field = 1 # class body`,
  "a.go": `package main // outside any function
import "os" // outside any function
func f(x int) int { // outside any function
	switch x { // ok
	case 1: // branch
		os.Exit( // ok
			1) // middle
	} // ends a switch
	if x > 1 { // ok
		_ = true // ok
		x++ // ok
	} // ok
outer: // ok
	for { // label
		continue outer // ok
	} // leaves it
} // leaves it`,
  "a.rs": `use std::fmt; // outside any function
const fn c() -> i32 { // outside any function
    1 // constant
} // constant
fn f(x: Option<i32>) -> i32 { // outside any function
    #[cfg(test)] // ok
    let a = 1; // attribute
    #[cfg(test)] // ok
    g(); // attribute
    let Some(b) = x else { // ok
        return 0; // ok
    }; // leaves it
    let v = vec![ // ok
        1, // macro
    ]; // macro
    match b { // ok
        1 => 2, // arm
        _ => { // arm
            g(); // ok
            3 // ok
        } // gives its value
    } // arm
} // gives its value`,
};

test.for(Object.entries(PLACES))("each line of %s is taken or refused for its reason", async ([path, text]) => {
  const source = { root: await openRoot(scratch()), path, text };
  const attempt = (line) =>
    insertMarker(source, line, { id: "DBG_001", expression: "x" }).then(
      () => "ok",
      ({ message }) => message,
    );
  for (const [index, content] of text.split("\n").entries()) {
    const wanted = /(?:\/\/|#) ([\w ]+)$/.exec(content)?.[1];
    if (!wanted) continue;
    const said = await attempt(index + 1);
    if (wanted === "ok") expect.soft(said, content).toBe("ok");
    else expect.soft(said, content).toContain(wanted);
    if (said !== "ok") expect.soft(await attempt(Number(/Line (\d+) would do/.exec(said)?.[1])), said).toBe("ok");
  }
});

test("a comment that speaks of the next line stays beside it", async () => {
  const source = { root: await openRoot(scratch()), path: "a.ts", text: "// @ts-expect-error\nwrong();\n" };
  const { text } = await insertMarker(source, 2, { id: "DBG_001", expression: "1" });
  expect(text).toMatch(/^console.*\n\/\/ @ts-expect-error\nwrong/);
});

test("what is not one plain expression is refused, and nothing is written", async () => {
  const dev = await instrumenter(Object.fromEntries(Object.values(PROGRAMS).map(({ file, text }) => [file, text])));
  for (const { file, line } of Object.values(PROGRAMS)) {
    for (const code of ["item); other(", "item) + (item", "item, item", "item +", "item; item", "item\n+ item"]) {
      expect((await dev.refusal(file, line, code)).message, `${file} ${code}`).toMatch(/the expression (is not|must)/);
    }
    expect((await dev.refusal(file, line, "item", { condition: "item = 1" })).message).toContain("the condition");
  }
  expect((await dev.refusal("main.mjs", 3, "item /* why */")).message).toContain("not one expression");
  expect((await dev.refusal("main.py", 4, "item # why")).message).toContain("not one expression");
  expect((await dev.refusal("main.py", 4, "await item")).message).toContain("outside function");
  expect((await dev.refusal("main.rs", 5, "item.into_bytes()")).message).toContain("may move the value");
  expect((await dev.refusal("main.mjs", 99, "item")).message).toContain("ends at line 5");
  expect(git(dev.root, "status", "--porcelain")).toBe("");
});

test("it needs the all grant and a file that may be read, and removal needs no grant", async () => {
  const files = { "main.mjs": JS.text, ".gitignore": "built.js\n", "built.js": "a()", ".env.js": "a()", "a.rb": "a" };
  const dev = await instrumenter(files, { flags: ["--allow-run", "node main.mjs"] });
  expect(await dev.refusal("main.mjs", 3, "item")).toMatchObject({
    code: "refused",
    message: expect.stringContaining("dejabug allow --all"),
  });

  await runCli(["allow", "--all"], { cwd: dev.root, env: dev.env });
  const outside = join(write(scratch(), { "other.js": "a()" }), "other.js");
  symlinkSync(outside, join(dev.root, "link.js"));
  for (const file of ["built.js", ".env.js", "link.js", outside])
    expect((await dev.refusal(file, 1, "1")).code, file).toBe("refused");
  expect((await dev.refusal("a.rb", 1, "1")).code).toBe("unsupported");
  await dev.instrument("main.mjs", 3, "item");

  await runCli(["allow", "--remove", "--all"], { cwd: dev.root, env: dev.env });
  expect(await dev.cleanup()).toMatchObject({ removed: 1, verified: true });
  expect(dev.text("main.mjs")).toBe(JS.text);
});

test("calls made at once get an id each, and ids are not used again", async () => {
  const dev = await instrumenter({ "main.mjs": JS.text });
  const answers = await Promise.all([1, 2, 3, 4].map((value) => dev.instrument("main.mjs", 1, String(value))));
  expect(answers.map(({ markerTag }) => markerTag).sort()).toEqual(["DBG_001", "DBG_002", "DBG_003", "DBG_004"]);
  expect(await dev.cleanup()).toMatchObject({ removed: 4 });
  expect(await dev.instrument("main.mjs", 1, "5")).toMatchObject({ markerTag: "DBG_005" });
});

test("the two listings stay small", async () => {
  const dev = await instrumenter({ "main.mjs": JS.text });
  const { tools } = await dev.client.listTools();
  const ours = tools.filter(({ name }) => ["debug_instrument", "debug_cleanup"].includes(name));
  expect(ours).toHaveLength(2);
  expect(JSON.stringify(ours).length / 4).toBeLessThanOrEqual(430);
});

test("any markers, in a file saved any way, come out again to the byte", async () => {
  const root = await openRoot(scratch());
  const sources = [...Object.entries(PLACES), ...Object.values(PROGRAMS).map(({ file, text }) => [file, text])];
  const marker = fc.record({
    line: fc.nat(),
    expression: fc.oneof(fc.constant("x"), fc.string().map(JSON.stringify)),
    condition: fc.constantFrom(undefined, "x > 1"),
  });
  const saving = fc.record({
    ends: fc.array(fc.constantFrom("\n", "\r\n"), { minLength: 1, maxLength: 2 }),
    last: fc.constantFrom("", "\n", "\r\n\r\n"),
    bom: fc.constantFrom("", "\ufeff"),
    encoding: fc.constantFrom("utf8", "utf16le"),
  });
  let written = 0;
  const property = fc.asyncProperty(
    fc.constantFrom(...sources),
    saving,
    fc.array(marker, { minLength: 1, maxLength: 5 }),
    async ([path, source], { ends, last, bom, encoding }, markers) => {
      let count = 0;
      const original = Buffer.from(bom + source.replace(/\n/g, () => ends[count++ % ends.length]) + last, encoding);
      let bytes = original;
      for (const [index, { line, ...request }] of markers.entries()) {
        const { text, encode } = savedText(bytes);
        const made = await insertMarker({ root, path, text }, 1 + (line % count), { ...request, id: `DBG_00${index}` })
          .then((insertion) => encode(insertion.text))
          .catch((error) => expect(error.message).toMatch(/^Nothing was written: (?!.*as it did)/));
        if (!Buffer.isBuffer(made)) continue;
        bytes = made;
        written++;
      }
      const { text, encode } = savedText(bytes);
      expect(encode(withoutMarkers(text).text)).toEqual(original);
    },
  );
  await fc.assert(property, { seed: 10, numRuns: 100 });
  expect(written).toBeGreaterThan(80);
});
