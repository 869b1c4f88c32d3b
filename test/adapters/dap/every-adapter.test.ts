import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Breakpoint } from "../../../src/relay/debug/breakpoint.ts";
import { SAMPLES } from "./samples.ts";
import { AWKWARD, at, isRunning, localsOf, placeOf } from "./support.ts";

describe.each(SAMPLES)("$name", ({ file, unused, start }) => {
  test("reads values, and steps past false conditions and libraries", async (context) => {
    const never = at(file, 6, "n == 99");
    const { debuggee, halt, after } = await start(context, ["exit"], { breakpoints: [at(file, 13, "i == 1"), never] });
    let here = await halt();
    expect(placeOf(here)).toBe(`breakpoint ${file}:13`);

    const locals = await localsOf(here, "LIMIT");
    expect(
      Object.keys(locals)
        .filter((name) => !/^(?:arg[cv]|label)$/.test(name))
        .sort(),
    ).toEqual(["LIMIT", "big", "i", "node", "text", "total"]);
    expect(locals.text).toEqual({ kind: "string", text: "é".repeat(700) });
    expect(locals.big).toMatchObject({ kind: "list", members: { length: 50 }, omitted: 99_950 });
    expect(locals.node.members?.[0]).toEqual({ name: "name", value: { kind: "string", text: 'a "b"' } });
    expect(await here.lookUp(0, ["node", "next", "next", "name"])).toEqual({ kind: "string", text: 'a "b"' });
    expect(await here.lookUp(0, ["big", "9000"])).toEqual({ kind: "plain", text: "9000" });
    await expect(here.lookUp(0, ["node", "nmae"])).rejects.toThrow("It has: name, next.");
    await expect(here.lookUp(0, ["i + 1"])).rejects.toMatchObject({ code: "not_found" });
    expect(await here.evaluate(0, "i + 41")).toEqual({ kind: "plain", text: "42" });
    await expect(here.evaluate(0, "nonesuch")).rejects.toThrow("nonesuch");

    here = await after(here, "over");
    expect(placeOf(here)).toBe(`step ${file}:14`);
    expect(never.timesFalse).toBe(2);
    here = await after(here, "into");
    expect(placeOf(here)).toBe(`step ${file}:12`);

    await debuggee.setBreakpoints([]);
    here = await after(await after(here, "over"), "into");
    expect(here.frames.map(({ line }) => line).slice(0, 2)).toEqual([expect.toBeOneOf([5, 6]), 13]);
    expect(await here.lookUp(1, ["i"])).toEqual({ kind: "plain", text: "2" });
    expect(placeOf(await after(here, "out"))).toBe(`step ${file}:13`);
    await expect(here.proceed("over")).rejects.toThrow("moved on");
  });

  test("runs the command as it was given, and explains breakpoints that never fired", async (context) => {
    const pattern = new Breakpoint({
      id: "p",
      label: "main",
      line: 7,
      condition: "n > 9",
      covers: (path) => path === file,
    });
    const breakpoints = [at(file, 6, "nmae == 1"), pattern, at(unused, 6), at(file, 4, "1 == 2"), at(file, 400)];
    const { debuggee, folder, toEnd } = await start(context, ["exit", ...AWKWARD], { breakpoints });

    expect(await toEnd(placeOf)).toEqual([]);
    expect(await debuggee.ended).toMatchObject({ code: 3 });
    expect(debuggee.output.whole).toBe(AWKWARD.map((arg) => `<${arg}>\n`).join(""));
    expect(existsSync(join(folder, "made"))).toBe(false);
    expect(breakpoints).toMatchObject([
      { isLoaded: true, boundLine: 6, timesThrew: 3, conditionError: expect.stringContaining("nmae") },
      { isLoaded: true, timesFalse: 3, hits: 0 },
      { isLoaded: false },
      { isLoaded: true, boundLine: expect.toBeOneOf([5, 6]) },
      { boundLine: undefined, obstacle: expect.stringContaining("no code on line 400") },
    ]);
  });

  test("halts on entry and at a crash, then lets the program die", async (context) => {
    const { debuggee, halt, after } = await start(context, ["crash"], { stopOnEntry: true });
    const entry = await halt();
    expect(entry).toMatchObject({ reason: "entry", frames: [{ path: file }] });

    const crash = await after(entry, "continue");
    expect(placeOf(crash)).toBe(`exception ${file}:17`);
    expect(crash.thrown).toMatchObject({
      type: expect.stringMatching(/^(?:AttributeError|panic|SIGSEGV)$/),
      isUncaught: true,
    });
    expect((await localsOf(crash)).total.text).toBe("6");
    await crash.proceed("continue");
    const { code, signal } = await debuggee.ended;
    expect(code ?? signal).toBe({ AttributeError: 1, panic: 2, SIGSEGV: "SIGSEGV" }[crash.thrown?.type ?? ""]);
  });

  test("takes a breakpoint and a pause while running, and leaves nothing behind", async (context) => {
    const { debuggee, halt } = await start(context, ["spin"], { breakpoints: [at(file, 14, "i == 2")] });
    await (await halt()).proceed("continue");
    await debuggee.pause();
    const paused = await halt();
    expect(paused).toMatchObject({
      reason: "pause",
      frames: expect.arrayContaining([expect.objectContaining({ path: file })]),
    });
    await paused.proceed("continue");
    await debuggee.setBreakpoints([at(file, 6)]);
    expect(placeOf(await halt())).toBe(`breakpoint ${file}:6`);

    const pids = await debuggee.pids();
    expect(pids).not.toEqual([]);
    await Promise.all([debuggee.close(), debuggee.close(), debuggee.ended]);
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
    expect(debuggee.caveats()).toEqual([]);
  });
});
