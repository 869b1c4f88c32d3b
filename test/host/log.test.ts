import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { RotatingLog } from "../../src/host/folder/log.ts";
import { scratchFolder } from "./package-root.ts";

test("the log keeps its newest whole lines within its size, across restarts", () => {
  const scratch = scratchFolder();
  onTestFinished(scratch.remove);
  const path = join(scratch.path, "gateway.log");

  for (const lines of [
    ["a1", "a2", "a3", "a4", "a5"],
    ["b1", "b2", "b3"],
  ]) {
    const log = new RotatingLog(path, 10);
    for (const line of lines) log.write(line);
    log.close();
  }

  expect(readFileSync(`${path}.1`, "utf8")).toBe("a4\na5\nb1\n");
  expect(readFileSync(path, "utf8")).toBe("b2\nb3\n");
});
