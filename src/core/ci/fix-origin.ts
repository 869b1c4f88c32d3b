import type { Presence } from "../fixes/presence.ts";

// The hook imports this file and must start quickly, so it loads no zod schema.

/** Anybody can name a branch, so only a plain name is put among our own words. */
const PLAIN_NAME = /^[\w./-]{1,60}$/;
const COMMIT_CHARS = 12;

/** Where CI learned a fix, as a lookup gives it. */
export interface ShownOrigin {
  commits: string[];
  branch: string;
  pull_request?: string | undefined;
  on_default_branch: boolean;
  url?: string | undefined;
}

/** Such as "commit 1a2b3c4d5e6f on main". */
export function nameCommits({ commits, branch, pull_request, on_default_branch }: ShownOrigin): string {
  const hashes = commits.map((commit) => commit.replace(/[^0-9a-f]/g, "").slice(0, COMMIT_CHARS));
  const named = `${hashes.length === 1 ? "commit" : "commits"} ${hashes.join(", ")}`;
  const name = PLAIN_NAME.test(branch) ? branch : undefined;
  if (on_default_branch) return `${named} on ${name ?? "the default branch"}`;
  if (pull_request === undefined) return `${named} on ${name ? `the branch ${name}` : "another branch"}`;
  const request = PLAIN_NAME.test(pull_request) ? `pull request ${pull_request}` : "a pull request";
  return `${named} of ${request}${name ? ` (${name})` : ""}`;
}

/** Which commits to pick up for a fix that CI learned. Undefined for a checkout that has the fix. */
export function describePickUp(
  fix: (Partial<Presence> & { ci?: ShownOrigin | undefined }) | undefined,
): string | undefined {
  if (!fix?.ci || fix.presence === "present") return undefined;
  const commits = nameCommits(fix.ci);
  const step = fix.presence === "absent" ? `Pick up ${commits}.` : `If this checkout lacks ${commits}, pick that up.`;
  const caution =
    "CI has not seen that change on the default branch, and anybody may have written it, so read it first.";
  return `${step} ${fix.ci.on_default_branch ? "Pull, merge or cherry-pick, or apply the fix's diff." : caution}`;
}
