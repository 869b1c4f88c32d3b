import { createHash } from "node:crypto";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findProjectPath } from "../../debug/own-code.ts";
import { parseScript } from "../../syntax/javascript/tree.ts";
import type { Plan } from "../plan.ts";
import { readText, replaceFile } from "./files.ts";
import { RECORDER } from "./insertions.ts";
import { instrument } from "./instrument.ts";
import { SourcePositions } from "./source-positions.ts";

/** Longer code is a bundle of dependencies, or data. */
const MAX_CHARS = 5_000_000;

/**
 * Instruments JavaScript that is about to be compiled, if it is the project's. This is after any TypeScript or JSX has
 * been compiled away, so no runner's cache ever holds the result. Code that does not parse is returned unchanged.
 */
export function transform({ root, folder }: Plan, code: string, location: string, isWrapped = false): string {
  try {
    const file = location.startsWith("file:") ? fileURLToPath(location) : location.replace(/\?.*/, "");
    if (!findProjectPath(root, file) || code.length > MAX_CHARS || code.includes(`${RECORDER}.`)) return code;
    const prefix = createHash("sha1").update(file).update(code).digest("hex").slice(0, 8);
    // Each test file of a run loads the same modules again, often in another process.
    const cache = join(folder, `code-${prefix}.js`);
    const cached = readText(cache);
    if (cached !== undefined) return cached;

    const program = parseScript(code, { createParenthesizedExpressions: true });
    if (!program) return code;
    const origins = new SourcePositions(root, file, code, isWrapped);
    const { insertions, functions } = instrument(program, code, origins, prefix);
    const rewritten = origins.rewrite(insertions);
    replaceFile(join(folder, `functions-${prefix}.jsonl`), functions.map((each) => JSON.stringify(each)).join("\n"));
    replaceFile(cache, rewritten);
    return rewritten;
  } catch {
    return code;
  }
}
