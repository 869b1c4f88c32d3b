import { withDeadline } from "../../core/deadline.ts";
import { ignoreFailure } from "../../core/failure.ts";
import {
  type Inquiry,
  listFilesShown,
  type Outline,
  type Source,
  type Surroundings,
} from "../../core/protocol/evidence.ts";
import { parentFolder } from "../../core/text/posix-path.ts";
import { checkChanges } from "../edits.ts";
import { findDefinitions } from "../evidence/definitions.ts";
import { gatherEnvironment } from "../evidence/environment.ts";
import { gatherGitFacts } from "../evidence/git-facts.ts";
import { answerInquiry } from "../evidence/inquiry.ts";
import { ProjectReader } from "../evidence/project-reader.ts";
import { readSources } from "../evidence/sources.ts";
import { hashTreeState } from "../files/tree-state.ts";
import { buildOutline } from "../syntax/outline.ts";
import type { Operation } from "./operation.ts";

/** A huge repository may be slow to search or compare, and the source is worth sending without that. */
const EXTRAS_MS = 6_000;

export const gatherEvidence: Operation<"gather_evidence"> = async ({ root }, input) => {
  const deadline = Date.now() + EXTRAS_MS;
  const inTime = <T>(work: Promise<T>): Promise<T | undefined> =>
    withDeadline(work, deadline - Date.now(), "").catch(ignoreFailure);
  const { inquiry = {} } = input;
  const { project, cwdIgnored } = await ProjectReader.from(root, input.cwd);

  const state = inTime(project.status().then((status) => hashTreeState(root, status)));
  const { sources, unread } = await readSources(input, project);
  const [first] = sources;
  const folder = first ? parentFolder(first.path) : project.cwd;

  const gatherCodeFacts = async (): Promise<Surroundings> => {
    const outlines = await inTime(buildOutlines(sources, inquiry, project));
    const definitions = first && (await inTime(findDefinitions(first, outlines ?? [], inquiry.names ?? [], project)));
    const excerpts = [...sources.slice(0, 2), ...(definitions ?? []).slice(0, 2)];
    const git = root.repository ? await inTime(gatherGitFacts(excerpts, project)) : undefined;
    return { outlines, definitions, git };
  };
  const [code, environment, answers] = await Promise.all([
    gatherCodeFacts(),
    inTime(gatherEnvironment(folder, project)),
    inTime(answerInquiry(inquiry, first, project)),
  ]);

  const files = listFilesShown({ sources, ...code, ...answers });
  const output = { sources, unread, cwdIgnored, treeState: await state, ...code, environment, ...answers };
  return { output, did: files.length > 0 ? `read ${files.join(", ")} for an error` : "read no file for an error" };
};

export const reportTreeState: Operation<"tree_state"> = async ({ root }) => ({
  output: { treeState: await hashTreeState(root) },
  did: "told whether any file has changed",
});

async function buildOutlines(sources: Source[], inquiry: Inquiry, project: ProjectReader): Promise<Outline[]> {
  const { names, imports = [] } = inquiry;
  const distinct = sources.filter(({ path }, index) => sources.findIndex((other) => other.path === path) === index);
  const outlines = distinct.map(async ({ path, failingLine }) => {
    const text = (await project.read(path)).lines.join("\n");
    return buildOutline({ path, text, line: failingLine, names }, imports, project);
  });
  return (await Promise.all(outlines)).filter((outline) => outline !== undefined);
}

export const checkFixes: Operation<"check_fixes"> = async ({ root }, { fixes, cwd }) => {
  const { project } = await ProjectReader.from(root, cwd);
  const checks = await Promise.all(fixes.map((changes) => checkChanges(changes, project)));
  const files = [...new Set(fixes.flat().map(({ file }) => file))];
  return { output: { checks }, did: `checked edits to ${files.join(", ")}, and wrote nothing` };
};
