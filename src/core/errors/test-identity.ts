import * as z from "zod";
import { digest } from "../digest.ts";
import { isOwn } from "./frame.ts";
import { isTestFile } from "./paths/file-kinds.ts";
import { baseName, isAbsolute } from "./paths/plain-path.ts";
import type { RecognisedError } from "./recognition.ts";
import { maskVolatileText } from "./signature/normalise.ts";

const KEY_LENGTH = 24;
const KEY_WORDS = 3;
/** `TestCart.test_total[2.5]`, as Python and the JVM name a test. */
const IN_A_CLASS = /^(?<classes>(?:\w+\.)+)(?<name>\w+(?: ?[[(].*[\])])?)$/;

/** What distinguishes a test from others with the same name. A reporter may leave out any of it. */
export const TestIdentity = z.object({
  /** Its suites, outermost first, and then its own. */
  names: z.array(z.string()),
  /** The test files on its stack. */
  files: z.array(z.string()),
  /** The line of the test that failed, as `cart_test_js_12`. It stands in for a name that `tail` cut off. */
  check: z.string().optional(),
});
type TestIdentity = z.infer<typeof TestIdentity>;

/** A digest of the name's last words, since some reporters omit suites and others do not mark where they end. */
export function buildTestKey(testName: string): string {
  const words = splitName(testName).at(-1)?.split(" ") ?? [];
  return digest(words.slice(-KEY_WORDS).join(" ")).slice(0, KEY_LENGTH);
}

export function identifyTest({ testName, frames }: RecognisedError): TestIdentity | undefined {
  const inTests = frames.filter((frame) => isOwn(frame) && isTestFile(frame.file));
  const { file = "", line } = inTests.at(-1) ?? {};
  const check = line ? `${baseName(file).replace(/\W/g, "_").toLowerCase()}_${line}` : undefined;
  if (!testName && !check) return undefined;
  return { names: testName ? splitName(testName) : [], files: [...new Set(inTests.map((frame) => frame.file))], check };
}

/** Whether two reports are of the same test: the names agree, and so do the files if both have any. */
export function testsAgree(a: TestIdentity, b: TestIdentity): boolean {
  const isNamed = a.names.length > 0 && b.names.length > 0;
  const isFileUnknown = a.files.length === 0 || b.files.length === 0;
  return (
    (isNamed ? namesAgree(a.names, b.names) : a.check === b.check) &&
    (isFileUnknown || a.files.some((one) => b.files.some((other) => pathsAgree(one, other))))
  );
}

function namesAgree(a: readonly string[], b: readonly string[]): boolean {
  return endsAgree(a, b) || a.join(" ") === b.join(" ");
}

/**
 * Compares paths from the end, since a relative one starts at the runner's folder. Two absolute paths may be of
 * different checkouts, so only their file names are compared.
 */
export function pathsAgree(a: string, b: string): boolean {
  const depth = isAbsolute(a) && isAbsolute(b) ? 1 : Number.POSITIVE_INFINITY;
  const names = (path: string): string[] => path.split("/").filter((name) => name !== "..");
  return endsAgree(names(a).slice(-depth), names(b).slice(-depth));
}

function endsAgree(a: readonly string[], b: readonly string[]): boolean {
  const [ours, theirs] = [a.filter(Boolean).reverse(), b.filter(Boolean).reverse()];
  return ours.slice(0, theirs.length).every((name, at) => name === theirs[at]);
}

function splitName(testName: string): string[] {
  const { classes, name } = IN_A_CLASS.exec(testName)?.groups ?? {};
  const names = classes && name ? [...classes.split(".").slice(0, -1), name] : testName.split(" > ");
  return names.map((each) => maskVolatileText(each).trim() || each);
}
