import * as z from "zod";
import { digest } from "../digest.ts";
import { isOwn } from "./frame.ts";
import { isTestFile } from "./paths/file-kinds.ts";
import { isAbsolute } from "./paths/plain-path.ts";
import type { RecognisedError } from "./recognition.ts";
import { maskVolatileText } from "./signature/normalise.ts";

const KEY_LENGTH = 24;
const KEY_WORDS = 3;
/** `TestCart.test_total[2.5]`, as Python and the JVM name a test. */
const IN_A_CLASS = /^(?<classes>(?:\w+\.)+)(?<name>\w+(?: ?[[(].*)?)$/;

/** What tells a test from others of the same name. A reporter may leave out any of it. */
export const TestIdentity = z.object({
  /** Its suites, outermost first, and then its own. */
  names: z.array(z.string()),
  /** The test files on its stack. */
  files: z.array(z.string()),
});
type TestIdentity = z.infer<typeof TestIdentity>;

/** From the end of the test's own name. Some reporters print no suites, and some do not mark where they end. */
export function testKey(testName: string): string {
  const words = splitName(testName).at(-1)?.split(" ") ?? [];
  return digest(words.slice(-KEY_WORDS).join(" ")).slice(0, KEY_LENGTH);
}

export function identifyTest({ testName = "", frames }: RecognisedError): TestIdentity {
  const files = frames.filter((frame) => isOwn(frame) && isTestFile(frame.file)).map(({ file }) => file);
  return { names: splitName(testName), files: [...new Set(files)] };
}

/** Of two tests with one key: whether nothing that both reports give sets them apart. */
export function testsAgree(a: TestIdentity, b: TestIdentity): boolean {
  const isFileUntold = a.files.length === 0 || b.files.length === 0;
  return (
    (endsAgree(a.names, b.names) || a.names.join(" ") === b.names.join(" ")) &&
    (isFileUntold || a.files.some((one) => b.files.some((other) => pathsAgree(one, other))))
  );
}

/** A relative path starts wherever the runner did. Of two absolute ones, all but the name may be the checkout's. */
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
  return names.map((each) => maskVolatileText(each).trim());
}
