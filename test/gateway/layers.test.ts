import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY } from "../support/cli.ts";

const GATEWAY = join(REPOSITORY, "src/gateway");

/** Each folder, and the other folders of the gateway that its own files import. */
function readFolderImports() {
  const imports = new Map<string, Set<string>>();
  for (const file of readdirSync(GATEWAY, { recursive: true, encoding: "utf8" })) {
    if (!/\.tsx?$/.test(file)) continue;
    const folder = posix.dirname(file.replaceAll("\\", "/"));
    const imported = imports.get(folder) ?? new Set();
    for (const [, path] of readFileSync(join(GATEWAY, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g))
      imported.add(posix.dirname(posix.join(folder, path)));
    imported.delete(folder);
    imports.set(folder, imported);
  }
  return imports;
}

function findCycle(imports: Map<string, Set<string>>, path: string[], cleared = new Set<string>()) {
  const folder = path.at(-1);
  if (path.indexOf(folder) < path.length - 1) return path.slice(path.indexOf(folder));
  if (cleared.has(folder)) return undefined;
  for (const next of imports.get(folder) ?? []) {
    const cycle = findCycle(imports, [...path, next], cleared);
    if (cycle) return cycle;
  }
  cleared.add(folder);
}

test("the gateway's folders import each other in no cycle", () => {
  const imports = readFolderImports();
  expect(imports.get("mcp/tools")).toContain("services/memory");
  expect(findCycle(imports, ["."])).toBeUndefined();

  imports.get("services/memory").add("mcp");
  expect(findCycle(imports, ["."])).toContain("mcp");
});
