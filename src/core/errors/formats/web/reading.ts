import type { Thrown } from "../../recognition.ts";
import type { Finding, Reading } from "../format.ts";

/** A report of one problem that has no cause. */
export function single(kind: Finding["kind"], thrown: Partial<Thrown>, end: number): Reading {
  return { findings: [{ kind, chain: [{ type: undefined, message: "", frames: [], ...thrown }] }], end };
}

/** The groups of the first line that matches. */
export function firstMatch(lines: readonly string[], pattern: RegExp): Partial<Record<string, string>> | undefined {
  return pattern.exec(lines.find((line) => pattern.test(line)) ?? "")?.groups;
}

/** For tools that spell one file now by its name, now by its URL or its whole path. */
export function byFileName({ findings, end }: Reading): Reading {
  return { findings: findings.map((finding) => ({ ...finding, isPathAsTyped: true })), end };
}
