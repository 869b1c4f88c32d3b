import { endOfBlock } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { parseChain } from "./chain.ts";

/** `node --test` with the spec reporter. */
export const nodeTestSpec: Format = {
  language: "javascript",
  opening: /^\s*✖ (?<testName>.+) \([\d.]+ms\)$/,
  read({ lines, at, groups: { testName } }) {
    const end = endOfBlock(lines, at);
    const chain = parseChain(lines.slice(at + 1, end));
    return { findings: isEcho(chain[0].message) ? [] : [{ kind: "test", testName, chain }], end };
  },
};

/** A suite or a file fails when something in it does, and has nothing of its own to say. */
export function isEcho(message: string): boolean {
  return /^'?(?:test failed|\d+ subtests? failed)?'?$/.test(message);
}
