import { recognise } from "../../core/errors/recognise.ts";
import { substanceOf } from "../../core/fixes/substance.ts";
import { failingErrors } from "../../core/memory/failures.ts";
import type { Judgement } from "../../core/protocol/proof.ts";
import { baseName } from "../../core/text/posix-path.ts";
import type { ChangedText } from "./compare.ts";
import type { WatchedFailure } from "./watch.ts";

interface Doubt extends Judgement {
  isSilenced?: boolean;
}

/** Why a change cannot be what mended the failure. Undefined when it can. */
export function doubtAbout(
  { texts, unread }: { texts: Omit<ChangedText, "diff">[]; unread: string[] },
  { text }: Pick<WatchedFailure, "text">,
): Doubt | undefined {
  const unproven = (reason: string): Doubt => ({ verdict: "unproven", reason });
  const failing = failingErrors(recognise(text).errors);
  const [error] = failing;
  const isNamed = ({ path }: { path: string }): boolean => text.includes(baseName(path));
  const silencing = texts.filter((file) => substanceOf(file) === "silencing");
  const hasReal = texts.some((file) => isReal(file, text));
  // Every failure of the run is learned from this change, so none of them may have been silenced.
  const isTheFailingTest = (file: (typeof texts)[number]): boolean =>
    failing.some(
      (each) =>
        (each === error ? isNamed(file) : each.excerpt.includes(baseName(file.path))) &&
        (file.after === undefined || !each.testName || !keepsTest(file.after, each.testName)),
    );
  if (silencing.length > 0 && (!hasReal || silencing.some(isTheFailingTest))) {
    const files = silencing.slice(0, 3).map(({ path }) => path);
    return {
      ...unproven(`The change deletes, skips or silences a test (${files.join(", ")}), which is not a fix.`),
      isSilenced: true,
    };
  }
  if (hasReal) return undefined;
  const flaky = "so the command is flaky, or was fixed outside the tree";
  if (texts.length > 0) return unproven(`Only documents or comments have changed since it failed, ${flaky}.`);
  if (unread.length > 0)
    return unproven(
      "Only files that the relay may not read have changed since it failed, so there is no change to show.",
    );
  return unproven(`No file has changed since it failed, ${flaky}.`);
}

/** A document counts when the error names it, as a linter's does. */
export function isReal(file: Omit<ChangedText, "diff">, output: string): boolean {
  const substance = substanceOf(file);
  const isLinted =
    substance === "inert" && /lint|prettier|format|\.md\b/i.test(output) && output.includes(baseName(file.path));
  return substance === "real" || file.changesMode || isLinted;
}

/** Another test in the file may be dropped along with a real fix, as long as the one that failed still runs. */
function keepsTest(code: string, testName: string): boolean {
  const name = testName.split(/::| [>›] /).at(-1) ?? testName;
  return (
    code.split("\n").some((line) => line.includes(name) && !/^\s*(?:\/\/|#)/.test(line)) &&
    !/skip|xfail|\bxit\b|\.only\b|\.todo\b|ignore\]|@Disabled/i.test(code)
  );
}
