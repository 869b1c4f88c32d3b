import { hostname } from "node:os";
import * as z from "zod";
import { readIfThere } from "../../../client/read-if-there.ts";
import { digest } from "../../../core/digest.ts";
import { parseJson } from "../../../core/json.ts";

// What each CI system says of a run, from its documented variables.

type Env = NodeJS.ProcessEnv;

export interface CiFacts {
  /** Undefined unless the run is known to be of a branch's own code. */
  branch?: string | undefined;
  /** What to call a run that is not. */
  label?: string | undefined;
  defaultBranch?: string | undefined;
  pullRequest?: string | undefined;
  /** The commit that the run was started for, which a job need not have checked out. */
  commit?: string | undefined;
  /** A pull request's own last commit. */
  head?: string | undefined;
  url?: string | undefined;
  job?: string | undefined;
  /** Names this try. A rerun has another, and the parts of one matrix may share it. */
  attempt?: string | undefined;
  number?: string | number | undefined;
  /** The repository that the run belongs to, and the fork that it ran in. */
  remote?: string | undefined;
  fork?: string | undefined;
}

export function readCiFacts(env: Env): CiFacts | undefined {
  if (env.GITHUB_ACTIONS === "true") return readGitHub(env);
  return env.GITLAB_CI === "true" ? readGitLab(env) : undefined;
}

const Numbered = z.object({ number: z.number() });
const Payload = z.object({
  repository: z.object({ default_branch: z.string().optional() }).optional(),
  pull_request: Numbered.extend({ head: z.object({ sha: z.string().optional() }).optional() }).optional(),
  workflow_run: z
    .object({
      event: z.string(),
      head_branch: z.string().nullable(),
      head_sha: z.string(),
      head_repository: z.object({ full_name: z.string() }).nullish(),
      run_number: z.number().optional(),
      pull_requests: z.array(Numbered.nullable()).nullish(),
    })
    .optional(),
});

/** Most other events name the default branch whatever they are about, as a comment on a pull request does. */
const BRANCH_EVENTS = ["push", "schedule", "workflow_dispatch", "repository_dispatch"];

// https://docs.github.com/en/actions/reference/workflows-and-actions/variables
function readGitHub(env: Env): CiFacts {
  const { GITHUB_EVENT_NAME: event = "push", GITHUB_RUN_ID: id, GITHUB_RUN_ATTEMPT: tries } = env;
  // A job may pass only some of its variables to a container.
  const ref = env.GITHUB_REF || `refs/${env.GITHUB_REF_TYPE === "tag" ? "tags" : "heads"}/${env.GITHUB_REF_NAME ?? ""}`;
  const payload = (env.GITHUB_EVENT_PATH && parseJson(Payload, readIfThere(env.GITHUB_EVENT_PATH))) || {};
  const remote = env.GITHUB_REPOSITORY && `${env.GITHUB_SERVER_URL ?? "https://github.com"}/${env.GITHUB_REPOSITORY}`;
  const [, kind, name] = /^refs\/(heads|tags|pull)\/(.+)/.exec(ref) ?? [];
  const facts: CiFacts = {
    // A schedule runs only there.
    defaultBranch: payload.repository?.default_branch ?? (event === "schedule" ? name : undefined),
    commit: env.GITHUB_SHA,
    url: remote && id && `${remote}/actions/runs/${id}${Number(tries) > 1 ? `/attempts/${tries}` : ""}`,
    job: [env.GITHUB_WORKFLOW, env.GITHUB_JOB].filter(Boolean).join(" / "),
    attempt: id && `${id} ${tries}`,
    number: env.GITHUB_RUN_NUMBER,
    remote,
  };

  // For pull_request_target, and for a pull request that has been merged, GITHUB_REF is the base branch.
  if (event.startsWith("pull_request") || kind === "pull" || env.GITHUB_HEAD_REF) {
    const pullRequest = String(payload.pull_request?.number ?? (kind === "pull" ? parseInt(name ?? "", 10) : "?"));
    return { ...facts, pullRequest, label: env.GITHUB_HEAD_REF, head: payload.pull_request?.head?.sha };
  }
  if (event === "workflow_run" && payload.workflow_run) {
    const { head_branch, head_sha, head_repository, run_number, pull_requests, event: cause } = payload.workflow_run;
    const started = { ...facts, commit: head_sha, number: run_number, label: head_branch ?? undefined };
    const isOwn = head_repository?.full_name === env.GITHUB_REPOSITORY;
    if (isOwn && !cause.startsWith("pull_request"))
      return BRANCH_EVENTS.includes(cause) ? { ...started, branch: started.label } : { ...started, label: cause };
    // GitHub lists no pull request of a fork.
    const unlisted = `from ${digest(`${head_repository?.full_name} ${head_branch}`).slice(0, 7)}`;
    return { ...started, pullRequest: String(pull_requests?.[0]?.number ?? unlisted) };
  }
  if (kind === "tags") return { ...facts, label: `tag ${name}` };
  if (BRANCH_EVENTS.includes(event)) return { ...facts, branch: name };
  return { ...facts, label: event === "merge_group" ? name : event };
}

// https://docs.gitlab.com/ci/variables/predefined_variables/
function readGitLab(env: Env): CiFacts {
  const { CI_JOB_NAME: job, CI_NODE_INDEX: part, CI_COMMIT_TAG: tag, CI_PROJECT_URL: project } = env;
  const isRequest = /^(?:merge_request|external_pull_request)_event$/.test(env.CI_PIPELINE_SOURCE ?? "");
  const number = env.CI_MERGE_REQUEST_IID || env.CI_EXTERNAL_PULL_REQUEST_IID;
  const pullRequest = number || (isRequest || env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME ? "?" : undefined);
  // A fork's merge request runs in the fork.
  const target = env.CI_MERGE_REQUEST_PROJECT_URL;
  return {
    branch: pullRequest || tag ? undefined : env.CI_COMMIT_BRANCH || env.CI_COMMIT_REF_NAME,
    label: tag ? `tag ${tag}` : env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME || env.CI_COMMIT_REF_NAME,
    defaultBranch: env.CI_DEFAULT_BRANCH,
    pullRequest,
    commit: env.CI_COMMIT_SHA,
    head: env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA,
    url: env.CI_JOB_URL || env.CI_PIPELINE_URL,
    // The name of a parallel job ends in its number or its matrix's values.
    job: part && !/(?:\d\/\d+|\])$/.test(job ?? "") ? `${job} ${part}` : job,
    attempt: env.CI_JOB_ID || env.CI_JOB_URL,
    number: env.CI_PIPELINE_IID || env.CI_PIPELINE_ID,
    remote: target || project,
    fork: target && target !== project ? project : undefined,
  };
}

/**
 * The system that a job runs on. GitHub puts no matrix in its variables, but its setup actions put each language's
 * version on the PATH, as in /opt/hostedtoolcache/node/20.11.0/x64/bin.
 */
export function describeSystem({ RUNNER_OS, RUNNER_ARCH, RUNNER_TOOL_CACHE: cache, PATH = "" }: Env): string {
  const tools = (cache ? PATH.split(cache).slice(1) : []).flatMap((path) => {
    const [, name, major, minor] = /^[/\\](\w+)[/\\](\d+)(\.\d+)/.exec(path) ?? [];
    // Python, Go and Ruby are released by the second number. Other tools are not what a matrix varies.
    return name && LANGUAGE.test(name) ? `${name} ${major}${Number(major) > 3 ? "" : minor}` : [];
  });
  return [`${RUNNER_OS ?? process.platform} ${RUNNER_ARCH ?? process.arch}`, ...new Set(tools.sort())].join(", ");
}

/** Differs between a run's jobs, even on one machine, and between the steps of a job on GitHub. */
export function describeStep({ RUNNER_NAME, RUNNER_TRACKING_ID, GITHUB_ACTION }: Env): string {
  return [hostname(), RUNNER_NAME, RUNNER_TRACKING_ID, GITHUB_ACTION].join(" ");
}

const LANGUAGE = /^(?:node|python|pypy|go|ruby|java_\w+)$/i;
