import { quote } from "../../core/debug/quote.ts";
import { detectLanguage } from "../../core/errors/paths/file-kinds.ts";
import type { Conclusion } from "../../core/protocol/bisect.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { isCache } from "../git/ignored.ts";
import { nameFiles } from "../proof/judge.ts";
import { hashSnapshot, type Snapshot } from "../proof/snapshot.ts";
import { describeShallowness, nameTree } from "./commits.ts";
import type { Tester } from "./tester.ts";
import { describeChangedDependencies, describeChangedElsewhere, describeChangedLfsFiles } from "./unrestored.ts";

// When every tree that could be tested has the failure, the cause is older, or is something that all the runs shared.

const BUILD_OUTPUT =
  /(?:^|\/)(?:dist|build|out|lib|bin|obj|es|esm|cjs|generated)$|\.(?:so|dylib|dll|node|wasm|jar|a|o)$/;
const OUTSIDE = "an install, a service, the clock, a variable, or a file that git ignores";

export interface FailingTrees {
  working: Snapshot;
  /** The oldest that has the failure. */
  oldest: Snapshot;
  /** Who saw `oldest` pass, if anyone did. */
  passedFor?: string | undefined;
  /** How far back that is, to complete "It fails the same way…". */
  extent: string;
}

/** Undefined when ignored files hid a pass. They are left out from then on, and the search should be made again. */
export async function explainWithoutPass(tester: Tester, trees: FailingTrees): Promise<Conclusion | undefined> {
  const { runs } = tester;
  const { root } = runs.setup;
  const { working, oldest, passedFor, extent } = trees;
  await tester.confirmFailing(oldest);

  const ignored = runs.isWithoutIgnored ? [] : (await runs.setup.runner.removeIgnored()).filter((it) => !isCache(it));
  let built: string[] = [];
  if (ignored.length > 0) {
    [runs.isWithoutIgnored, runs.purpose] = [true, "leaving out the files that git ignores"];
    const outcome = await tester.test(working);
    if (outcome === "good") return blameIgnored(tester, working, ignored);
    if (outcome === "bad" && (await tester.test(oldest)) === "good") return undefined;
    if (outcome === "other") built = ignored.filter((path) => BUILD_OUTPUT.test(path) || detectLanguage(path));
  }

  const fails = `It fails the same way ${extent}.`;
  if (built.length > 0 && hashSnapshot(oldest) !== hashSnapshot(working)) {
    const reason = `${fails} But it needs files that git ignores and that it does not build (${quote(nameFiles(built), 500)}), so every run may have used today's code. Use a command that builds first.`;
    return { verdict: "unknown", reason };
  }
  const dependencies = await describeChangedDependencies(root, oldest, working);
  const elsewhere =
    (await describeChangedLfsFiles(root, oldest, working)) ??
    (oldest.commit && (await describeChangedElsewhere(root, oldest.commit)));
  if (elsewhere) return { verdict: "unknown", reason: `${fails} ${elsewhere} The cause may be there.` };
  if (passedFor) {
    const cause = dependencies ?? `Look for ${OUTSIDE}.`;
    const reason = `It passed for ${passedFor} on ${nameTree(oldest)}, and the same files fail now, so the cause is outside the tree. ${cause}`;
    return { verdict: "environment", reason };
  }
  if (dependencies) {
    const advice = "So the cause may be one of those, or older. To tell, install the old ones in a separate clone.";
    return { verdict: "unknown", reason: `${fails} ${dependencies} ${advice}` };
  }
  const notes = [`If it did pass there, look for ${OUTSIDE}.`, await describeShallowness(root)];
  return { verdict: "preexisting", reason: fails, notes: notes.filter((note) => note !== undefined) };
}

async function blameIgnored(tester: Tester, working: Snapshot, ignored: string[]): Promise<Conclusion> {
  await tester.confirm(working);
  await tester.confirm(working);
  const shown = ignored.filter((path) => !isSecretPath(path));
  const secret = shown.length < ignored.length ? ["a secret file such as .env"] : [];
  const names = quote(nameFiles([...secret, ...shown]), 500);
  const reason = `It passes without the files that git ignores (${names}), so one of those is wrong or out of date.`;
  return { verdict: "environment", reason };
}
