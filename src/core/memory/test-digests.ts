import * as z from "zod";
import { digest } from "../digest.ts";
import type { Gist } from "../errors/likeness.ts";
import { baseName } from "../errors/paths/plain-path.ts";

const DIGEST_LENGTH = 16;
const CUT = /(?:\.\.\.|…)$/;
const Digest = z.string().optional();

/** Digests that recognise a test's forgotten failure under another signature, without keeping its text. */
export const TestDigests = z.object({
  name: Digest,
  file: Digest,
  /** The failing line, for output that has lost the test's name. */
  line: Digest,
  /** The whole message, its first line unless that was cut, and the lines after it. */
  message: Digest,
  summary: Digest,
  details: Digest,
});
export type TestDigests = z.infer<typeof TestDigests>;

export function digestTest(gist: Gist | undefined): TestDigests | undefined {
  if (!gist?.identity || !gist.failure) return undefined;
  const { files, check } = gist.identity;
  const { message, summary, details } = gist.failure;
  return {
    name: gist.test,
    file: shortDigest(baseName(files.at(-1) ?? "")),
    line: shortDigest(check),
    message,
    summary: CUT.test(summary) ? undefined : shortDigest(summary),
    details,
  };
}

/** Looser than `isSameTestFailure`, which reads the text. In doubt, losing a fix is better than reviving an error. */
export function mayBeSameFailure(a: TestDigests, b: TestDigests): boolean {
  const agreeIfKnown = (part: keyof TestDigests): boolean => !a[part] || !b[part] || a[part] === b[part];
  const isSameTest = a.name && b.name ? a.name === b.name : a.line !== undefined && a.line === b.line;
  const isSameMessage = a.message === b.message || (agreeIfKnown("summary") && agreeIfKnown("details"));
  return isSameTest && agreeIfKnown("file") && isSameMessage;
}

function shortDigest(text: string | undefined): string | undefined {
  return text ? digest(text).slice(0, DIGEST_LENGTH) : undefined;
}
