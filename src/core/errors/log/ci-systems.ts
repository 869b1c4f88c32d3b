/** How a CI system or a build tool marks its steps in a log. The patterns meet lines that still have their prefixes. */
export interface StepMarks {
  name: string;
  /** Text that is found only in this system's logs. */
  identifier: RegExp;
  /** Opens a step. It takes in the echo of the step's script, which is not output. */
  start: RegExp;
  /** Opens what runs after the work, whether that passed or failed. A `failed` mark refers to the step before it. */
  cleanup?: RegExp;
  /** Closes a step that passed. */
  passed?: RegExp;
  /** Closes a step that failed. */
  failed: RegExp;
  /** Reports an error. In a log with no `failed` mark, its step is the one that failed. */
  annotation?: RegExp;
  /** A failure ends the job unless it was allowed, so of several steps that failed the last one counts. */
  stopsAtFailure?: boolean;
}

/** Travis quotes the command, which may have several lines. */
const matchTravisEnd = (ending: string): RegExp =>
  new RegExp(String.raw`^.{0,40}The command (?:(?!.*(?:exited with|" failed|travis_time)).*\n){0,200}.*${ending}`);

/** The outer ones first, since a Docker build can be one step of a CI job. */
export const CI_SYSTEMS: readonly StepMarks[] = [
  {
    name: "Azure Pipelines",
    identifier: /##\[section\]|##\[error\][\w.]{1,20} exited with code/,
    start: /##\[section\]Starting: (?:.*\n(?:(?!.*##\[|\[… ).*\n){0,100}?.*= Starting Command Output =)?/,
    cleanup: /##\[section\]Finishing: /,
    failed: /##\[error\][\w.]{1,20} exited with code/,
    annotation: /##\[error\]/,
    stopsAtFailure: true,
  },
  {
    name: "GitHub Actions",
    identifier: /##\[(?:group|error)\]|Process completed with exit code|Current runner version: /,
    start:
      /##\[group\]Run (?:.*\n(?:(?!.*##\[|\[… ).*\n){0,400}.*##\[endgroup\])?|^Run .*\n(?: {2}.*\n){0,200}? {2}shell: |Current runner version: /,
    cleanup: /Post job cleanup\.|Cleaning up orphan processes/,
    failed: /(?:##\[error\])?Process completed with exit code [1-9-]/,
    annotation: /##\[error\]/,
    stopsAtFailure: true,
  },
  {
    name: "Travis CI",
    identifier: /travis_(?:time|fold):|" (?:failed and )?exited with \d/,
    start: /travis_time:start:\w{1,40}\n\$ /,
    cleanup: /travis_fold:start:(?:after_(?:script|failure|success)|before_cache|cache\.2)|Done\. Your build exited/,
    passed: matchTravisEnd(String.raw` exited with 0\.$`),
    failed: matchTravisEnd(String.raw`" (?:failed and )?exited with [1-9]\d{0,2}(?:\.$| during )`),
  },
  {
    name: "GitLab CI",
    identifier: /section_start:\d|Running with gitlab-runner|ERROR: Job failed/,
    start: /section_start:\d+:(?:prepare|get_sources|restore|download|step_)|Executing "step_|(?:^|\d[OE]\+? ?)\$ /,
    cleanup:
      /section_start:\d+:(?:after_script|upload_|archive_|cleanup_)|Running after[_ ]script|Uploading artifacts for failed job|Cleaning up (?:project directory|file based)/,
    failed: /ERROR: Job failed: (?:exit (?:code|status)|command terminated)/,
  },
  {
    name: "Jenkins",
    identifier: /\[Pipeline\] |marked build as failure/,
    start: /\[Pipeline\] (?:sh|bat|powershell)$|^\[.{1,80}\] \$ /,
    cleanup: /\[Pipeline\] (?:\{ \(Declarative: Post Actions\)|End of Pipeline)/,
    failed: /ERROR: script returned exit code|Build step '.{1,80}' marked build as failure/,
  },
  {
    name: "CircleCI",
    identifier: /Exited with code (?:exit status )?[1-9]/,
    start: /^#!\/bin\/(?:ba)?sh .{0,20}-eo pipefail/,
    failed: /^Exited with code (?:exit status )?[1-9]/,
  },
  {
    name: "Buildkite",
    identifier: /The command exited with status [1-9]/,
    start: /^~~~ /,
    failed: /Error: The command exited with status [1-9]/,
  },
  {
    name: "Docker's classic builder",
    identifier: /' returned a non-zero code/,
    start: /^.{0,40}Step \d+(?:\/\d+)? : /,
    failed: /^.{0,80}The command '.*' returned a non-zero code/,
  },
];
