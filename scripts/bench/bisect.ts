// npm run bench -- bisect [REPOSITORY FILE OLD NEW COMMAND...]
// Plants a regression in the last 200 commits of a repository, by replacing OLD with NEW in FILE from some commit on.
// The repository is only read, and its node_modules is used. With no arguments, a history is generated.

import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Bisection } from "../../src/core/protocol/bisect.ts";
import { runCli } from "../../test/support/cli.ts";
import { git } from "../../test/support/projects.ts";
import { IS_TINY, markdown, noteMissedTarget, type Row, timed } from "./figures.ts";

const [COMMITS, MODULES] = IS_TINY ? [6, 2] : [200, 20];
/** How far along the history each regression is. BENCH_PLACES, such as `0.55`, chooses others. */
const PLACES = (process.env.BENCH_PLACES ?? (IS_TINY ? "0.5" : "0.15,0.55,0.85")).split(",").map(Number);
const MOST_RUNS = 12;

interface Subject {
  repository: string;
  file: string;
  old: string;
  planted: string;
  command: string[];
}

function inline(path: string, text: string): string {
  return `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
}

/** Each commit is a list of changes as `git fast-import` reads them. */
function importCommits(repository: string, branch: string, commits: string[]): void {
  const header = `commit refs/heads/${branch}\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 6\nChange\n`;
  const input = commits.map((changes) => header + changes).join("");
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repository, input });
}

/** Modules with a test each. Each commit edits one of them. */
function generate(repository: string): Subject {
  const source = (at: number, revision: number): string =>
    inline(`src/m${at}.mjs`, `export const revision = ${revision};\n\n\nexport const add = (a, b) => a + b;\n`);
  const test = (at: number): string =>
    inline(
      `test/m${at}.test.mjs`,
      `import assert from "node:assert";\nimport { test } from "node:test";\nimport { add } from "../src/m${at}.mjs";\ntest("module ${at} adds", () => assert.equal(add(2, 3), 5));\n`,
    );
  const first = Array.from({ length: MODULES }, (_, at) => source(at, 0) + test(at)).join("");
  const later = Array.from({ length: COMMITS }, (_, at) => source(at % MODULES, at + 1));
  git(tmpdir(), "init", "-b", "main", repository);
  importCommits(repository, "main", [first, ...later]);
  return { repository, file: "src/m1.mjs", old: "a + b", planted: "a - b", command: ["node", "--test"] };
}

/** Checks out a rewritten history in `clone`. Returns its commits, oldest first. */
function plant({ repository, file, old, planted }: Subject, clone: string, culprit: number): string[] {
  git(repository, "clone", "--shared", "--no-checkout", ".", clone);
  const trees = git(clone, "log", "--first-parent", "--reverse", `-${COMMITS + 1}`, "--format=%T").trim();
  const commits = trees.split("\n").map((tree, at) => {
    if (at < culprit) return `M 040000 ${tree} ""\n`;
    const text = git(clone, "show", `${tree}:${file}`);
    if (!text.includes(old)) throw new Error(`${file} does not hold "${old}" in commit ${at} of these.`);
    return `M 040000 ${tree} ""\n${inline(file, text.split(old).join(planted))}`;
  });
  if (commits.length <= COMMITS) throw new Error(`${repository} needs more than ${COMMITS} commits.`);
  importCommits(clone, "planted", commits);
  git(clone, "checkout", "-f", "planted");
  appendFileSync(join(clone, ".git/info/exclude"), "node_modules\n");
  const packages = join(repository, "node_modules");
  if (existsSync(packages)) symlinkSync(packages, join(clone, "node_modules"));
  return git(clone, "rev-list", "--reverse", "HEAD").trim().split("\n");
}

async function measure(subject: Subject, clone: string, place: number): Promise<Row> {
  const at = Math.round(place * COMMITS);
  const commits = plant(subject, clone, at);
  const [good = "", culprit] = [commits[0], commits[at]];
  const env = { DEJABUG_CONFIG_PATH: `${clone}-config/config.json` };
  const args = ["bisect", "--json", "--good", good, "--", ...subject.command];
  const ours = await timed(() => runCli(args, { cwd: clone, env }));
  const { commit, runs, search_runs = 0 } = Bisection.parse(JSON.parse(ours.result.stdout));
  if (commit?.sha !== culprit) throw new Error(`The planted commit was not found: ${ours.result.stdout}`);

  const theirs = await timed(async () => {
    git(clone, "bisect", "start", "HEAD", good);
    const options = { cwd: clone, encoding: "utf8", maxBuffer: 2 ** 30 } as const;
    const { stdout } = spawnSync("git", ["bisect", "run", ...subject.command], options);
    git(clone, "bisect", "reset");
    return stdout;
  });
  if (search_runs > MOST_RUNS || ours.ms >= theirs.ms) noteMissedTarget();
  return {
    "Planted at": `${at} of ${COMMITS}`,
    "Runs after the ends": search_runs,
    "All runs": runs,
    "Dejabug, s": (ours.ms / 1000).toFixed(1),
    "git's runs": theirs.result.match(/^running /gm)?.length ?? 0,
    "git bisect run, s": (theirs.ms / 1000).toFixed(1),
    "git found it": theirs.result.includes(`${culprit} is the first bad commit`) ? "yes" : "no",
    "Times as fast": (theirs.ms / ours.ms).toFixed(1),
  };
}

const [named, file = "", old = "", planted = "", ...command] = process.argv.slice(2);
if (named && command.length === 0) throw new Error("Usage: npm run bench -- bisect REPOSITORY FILE OLD NEW COMMAND...");
const folder = mkdtempSync(join(tmpdir(), "dejabug-bench-"));
try {
  const subject = named
    ? { repository: resolve(named), file, old, planted, command }
    : generate(join(folder, "source"));
  const rows: Row[] = [];
  for (const place of PLACES) rows.push(await measure(subject, join(folder, `at-${place}`), place));
  console.log(markdown(rows));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
