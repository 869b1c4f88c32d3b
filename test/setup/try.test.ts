import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needs } from "../support/programs.ts";
import { failureOf, git, write } from "../support/projects.ts";
import { machine, snapshot } from "./machine.ts";

test.for([
  ["python3", [], "coupons.py", ["code.strip()", "code.strip().lower()"]],
  ["node", ["--lang", "js"], "coupons.mjs", ["code.trim()", "code.trim().toLowerCase()"]],
])(
  "under %s it fails as it says, in a file that the trace does not name",
  async ([program, flags, file, fix], context) => {
    needs(context, program, [program, "--version"]);
    const dev = machine();
    const { folder, command, error } = await dev.json(["try", ...flags], { cwd: dev.home });
    expect(folder).toBe(join(dev.home, "dejabug-first-bug"));
    const trace = failureOf(folder, command.split(" "));
    expect([trace.includes(error), trace.includes(file), git(folder, "status", "--short")]).toEqual([true, false, ""]);

    write(folder, { [file]: readFileSync(join(folder, file), "utf8").replace(...fix) });
    expect(spawnSync(command, { cwd: folder, shell: true, encoding: "utf8" }).stdout).toContain("To pay: 90");
  },
);

test("it never writes into a folder that exists", async () => {
  const dev = machine();
  const before = snapshot(dev.project);
  expect(await dev.run(["try", "src"])).toMatchObject({ code: 1, stderr: expect.stringContaining("already there") });
  expect(snapshot(dev.project)).toEqual(before);
});
