import { quote } from "../../core/debug/quote.ts";
import { detectLanguage } from "../../core/errors/paths/file-kinds.ts";
import type { Conclusion, KnownPass } from "../../core/protocol/bisect.ts";
import { formatCount } from "../../core/text/counted.ts";
import { hashSnapshot, type Snapshot } from "../proof/snapshot.ts";
import type { Root } from "../root.ts";
import { findNewestAncestor, isCommit, listFirstParents, listLine, nameTree, toTree } from "./commits.ts";
import { CulpritFinder } from "./culprit.ts";
import { explainWithoutPass } from "./no-pass.ts";
import { FEW_COMMITS, findBoundary, listStepsBack } from "./search.ts";
import type { Tester } from "./tester.ts";

/** Where the command is said to have passed. */
export interface KnownPasses {
  /** The caller's word: HEAD, or one of its ancestors. */
  good: string | undefined;
  inCheckout: Snapshot | undefined;
  inCi: KnownPass[];
}

/** Looks for the failure in HEAD and then in its ancestors, starting from the last known pass. */
export async function searchHistory(tester: Tester, working: Snapshot, known: KnownPasses): Promise<Conclusion> {
  const { root } = tester.runs.setup;
  const { good, inCi } = known;
  if (!working.commit)
    return { verdict: "unknown", reason: "It fails every time, and there is no commit to compare with." };
  const head = toTree(working.commit);
  const own = await selectRepeatable(root, known.inCheckout, working);
  const culprit = new CulpritFinder(tester, working);
  const explainFailing = async (oldest: Snapshot, extent: string, passedFor?: string): Promise<Conclusion> =>
    (await explainWithoutPass(tester, { working, oldest, extent, passedFor })) ?? searchHistory(tester, working, known);
  const explainEarlierPass = (tree: Snapshot, passedFor: string): Promise<Conclusion> =>
    explainFailing(tree, `on ${nameTree(tree)}, where it passed for ${passedFor}`, passedFor);

  if (own && hashSnapshot(own) === hashSnapshot(working)) return explainEarlierPass(working, "this checkout");
  const uncommitted = isCommit(working) ? [] : [working];
  tester.runs.purpose = "leaving out the uncommitted change";
  if (uncommitted.length > 0 && (await testHead(tester, working, head)) === "good")
    return culprit.explain([working, head], { bad: 0, good: 1 });

  tester.runs.purpose = "trying the last pass";
  if (own && !isCommit(own) && good === undefined) {
    const outcome = await tester.test(own);
    if (outcome === "bad") return explainEarlierPass(own, "this checkout");
    if (outcome === "good" && own.commit === working.commit && uncommitted.length > 0)
      return culprit.explain([working, own], { bad: 0, good: 1 });
  }
  const seen = [...inCi.map(({ commit }) => commit), ...(own?.commit ? [own.commit] : [])];
  const start = good ?? (await findNewestAncestor(root, working.commit, seen));
  const isOwn = own && isCommit(own) && own.commit === start;
  const isOfCi = inCi.some(({ commit, match }) => match !== "other" && start?.startsWith(commit));
  const passedFor = isOwn ? "this checkout" : isOfCi ? "CI" : undefined;
  if (start && passedFor && (await tester.test(toTree(start))) === "bad")
    return explainEarlierPass(toTree(start), passedFor);

  const toStart = [...uncommitted, ...(await listLine(root, working.commit, start ?? working.commit)).map(toTree)];
  const further = good ? [] : (await listFirstParents(root, start ?? working.commit)).slice(1).map(toTree);
  const line = [...toStart, ...further];
  const steps = [0, ...listStepsBack(further.length + 1)].map((step) => toStart.length - 1 + step);
  // A distant `good` is run only if the search gets there, since any pass on the way serves as well.
  const isGoodTrusted = good !== undefined && line.length > FEW_COMMITS;
  if (isGoodTrusted) tester.endsKnownAt ??= tester.runs.count;
  const boundary = await findBoundary(tester, line, [uncommitted.length, ...(isGoodTrusted ? [] : steps)]);
  if (boundary.good !== undefined) return culprit.explain(line, boundary);

  const oldest = line[boundary.bad] ?? working;
  const distance = formatCount(boundary.bad - uncommitted.length, "commit");
  const extent = oldest.commit === working.commit ? "at HEAD" : `as far back as ${nameTree(oldest)}, ${distance} ago`;
  if (boundary.bad === line.length - 1)
    return explainFailing(oldest, good ? `at the good ${nameTree(oldest)}` : extent);

  const otherwise = `Before that it fails in another way (${quote(tester.lastOther ?? "", 300)}), which may hide this failure.`;
  const conclusion = await explainFailing(oldest, isCommit(oldest) ? extent : "only with the uncommitted change");
  if (conclusion.verdict !== "preexisting") return conclusion;
  return { verdict: "unknown", reason: `${conclusion.reason} ${otherwise}` };
}

/** If HEAD fails in another way, it may need an untracked file, such as local settings. Those are then kept. */
async function testHead(tester: Tester, working: Snapshot, head: Snapshot): ReturnType<Tester["test"]> {
  const outcome = await tester.test(head);
  const settings = working.files.filter(([path, entry]) => entry?.isUntracked && !detectLanguage(path));
  if (outcome !== "other" || settings.length === 0 || settings.length === working.files.length) return outcome;
  tester.carried = settings;
  if ((await tester.test(head)) === "other") tester.carried = [];
  return tester.test(head);
}

/**
 * The checkout's last pass, if it is of HEAD's own history and can be run again. A snapshot does not keep a binary or
 * secret file, so those must be unchanged.
 */
async function selectRepeatable(
  root: Root,
  pass: Snapshot | undefined,
  working: Snapshot,
): Promise<Snapshot | undefined> {
  if (!pass?.commit || !working.commit) return undefined;
  const now = new Map(working.files);
  const isWhole = pass.files.every(([path, it]) => !it || it.content !== undefined || it.hash === now.get(path)?.hash);
  return isWhole && (await findNewestAncestor(root, working.commit, [pass.commit])) ? pass : undefined;
}
