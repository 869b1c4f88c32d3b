import { quote } from "../../core/debug/quote.ts";
import { unifiedDiff } from "../../core/fixes/diff.ts";
import type { GitFacts, Source } from "../../core/protocol/evidence.ts";
import { redactCredentials } from "../../core/redaction/redact.ts";
import { splitLines } from "../../core/text/lines.ts";
import { shorten } from "../../core/text/printable.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { toShareableText } from "../files/text-file.ts";
import { git } from "../git/run.ts";
import type { ProjectReader } from "./project-reader.ts";

const LISTED_FILES = 10;
const LISTED_COMMITS = 3;
const DIFF_CHARS = 1_500;
const HASH_DIGITS = 7;
const BLAME_RADIUS = 3;
const MAX_BLOB_CHARS = 2 * 1024 * 1024;

type LineRange = Pick<Source, "path" | "startLine" | "lines" | "failingLine">;

export async function gatherGitFacts(ranges: LineRange[], project: ProjectReader): Promise<GitFacts> {
  const [{ branch, commit, changed }, blamed] = await Promise.all([
    project.status(),
    Promise.all(ranges.map((range) => blameLines(range, project))),
  ]);
  const shown = changed.filter(({ path }) => !isSecretPath(path));
  const edited = shown.filter(({ path }) => ranges.some((range) => range.path === path));
  const diffs = await Promise.all(edited.map(({ path }) => diffUncommitted(path, project)));
  // Reversed, so that each commit is listed with the first line that blames it.
  const entries = blamed.flat().toReversed();
  const commits = new Map(entries.map((each) => [each.commit, each]));
  return {
    branch: branch && quote(branch, 100),
    commit: commit?.slice(0, HASH_DIGITS),
    uncommitted: shown.slice(0, LISTED_FILES).map(({ status, path }) => quote(`${status} ${path}`, 200)),
    uncommitted_count: shown.length,
    uncommitted_diff: shorten(diffs.join(""), DIFF_CHARS) || undefined,
    recent_commits: [...commits.values()].sort((a, b) => b.date.localeCompare(a.date)).slice(0, LISTED_COMMITS),
  };
}

/** Both versions are redacted whole and compared here, since a hunk of git's could start inside a private key. */
async function diffUncommitted(path: string, project: ProjectReader): Promise<string> {
  const { status, stdout } = await git(project.root.path, ["cat-file", "blob", `HEAD:./${path}`]);
  if (status !== 0 || stdout.length > MAX_BLOB_CHARS || stdout.includes("\0")) return "";
  const joinLines = (lines: string[]): string => `${lines.join("\n")}\n`;
  const { lines } = await project.read(path);
  const committed = splitLines(toShareableText(stdout, path));
  return unifiedDiff(path, joinLines(committed), joinLines(lines), { context: 1 }) ?? "";
}

async function blameLines(range: LineRange, project: ProjectReader): Promise<GitFacts["recent_commits"]> {
  const { path, startLine, lines, failingLine } = range;
  const from = Math.max(startLine, (failingLine ?? 0) - BLAME_RADIUS);
  const to = Math.min(startLine + lines.length - 1, (failingLine ?? Number.POSITIVE_INFINITY) + BLAME_RADIUS);
  // Mailmaps are switched off, since the config could name any file on the machine as one.
  const config = { ...(await project.filtersOff()), "mailmap.file": "", "mailmap.blob": "" };
  // An empty ignore-revs-file clears those that the repository's config names, which could be anywhere.
  const flags = ["--porcelain", "--no-textconv", "--ignore-revs-file=", `-L${from},${to}`];
  const { stdout } = await git(project.root.path, ["--literal-pathspecs", "blame", ...flags, "--", path], { config });
  const headers = /^([0-9a-f]{40,64}) \d+ (\d+).*\nauthor (.*)\n.*\nauthor-time (\d{1,11})\n(?:.*\n){5}summary (.*)/gm;
  const committed = [...stdout.matchAll(headers)].filter(([, hash = ""]) => !/^0+$/.test(hash));
  return committed.map(([, hash = "", line, author = "", time, subject = ""]) => ({
    commit: hash.slice(0, HASH_DIGITS),
    author: quote(author, 60, redactCredentials),
    date: new Date(Number(time) * 1000).toISOString().replace(".000", ""),
    subject: quote(subject, 120),
    at: `${path}:${line}`,
  }));
}
