import type { Runner } from "./runner.ts";

/** What pytest and unittest share. */
export const PYTHON: Pick<Runner, "isTest" | "sources" | "splitName" | "listDeclarationTexts"> = {
  isTest: (path) => /(?:^|\/)(?:test_[^/]*|[^/]*_test|tests?)\.py$/.test(path),
  sources: ["*.py"],
  /** Parameters stay with the test's own name, and may hold dots. A subtest's, which follow a space, are dropped. */
  splitName(testName) {
    const { classes = "", name = testName } =
      /^(?<classes>(?:\w+\.)*)(?<name>\w+(?:\[.*\])?)/.exec(testName)?.groups ?? {};
    return [...classes.split(".").slice(0, -1), name];
  },
  /** A method may be inherited from another file, so its class says where it runs. */
  listDeclarationTexts: ([outermost = "", ...inner]) =>
    inner.length > 0 ? [`class ${outermost}(`, `class ${outermost}:`] : [`def ${dropParameters(outermost)}(`],
};

export function dropParameters(name: string): string {
  return name.replace(/\[.*/s, "");
}

export function areIdentifiers(names: string[]): boolean {
  return names.length > 0 && names.every((name) => /^[A-Za-z_]\w*$/.test(name));
}
