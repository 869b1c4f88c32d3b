/** How a CI system or a build tool marks its steps in a log. The patterns meet lines that still have their prefixes. */
export interface StepMarks {
  name: string;
  /** Opens a step. It should take in the echo of the step's script, which is not output. */
  start: RegExp;
  /** Opens what runs after the work, whether that passed or failed. A failure mark refers to the step before it. */
  cleanup?: RegExp;
  /** Closes a step that passed. */
  passed?: RegExp;
  /** Closes a step that failed. */
  failed: RegExp;
  /** Reports an error, which in a log with no `failed` mark is what failed the step. */
  annotation?: RegExp;
}

/** The outer ones first, since a Docker build can be one step of a CI job. */
export const CI_SYSTEMS: readonly StepMarks[] = [
  {
    name: "GitHub Actions",
    start: /##\[group\]Run (?:.*\n(?:(?!.*##\[|\[… ).*\n){0,400}.*##\[endgroup\])?|Current runner version: /,
    cleanup: /Post job cleanup\.|Cleaning up orphan processes/,
    failed: /(?:##\[error\]|Error: )Process completed with exit code \d/,
    annotation: /##\[error\]/,
  },
  {
    name: "Azure Pipelines",
    start: /##\[section\]Starting: /,
    failed: /##\[error\][\w.]{1,20} (?:exited|failed) with (?:exit |return )?code/,
    annotation: /##\[error\]/,
  },
  {
    name: "Travis CI",
    start: /travis_time:start:\w{1,40}\n\$ /,
    cleanup: /travis_fold:start:(?:after_(?:script|failure|success)|before_cache|cache\.2)|Done\. Your build exited/,
    passed: /" exited with 0\.$/,
    failed: /(?:^The command ".*|^(?!ERROR).*)" (?:failed and )?exited with [1-9]\d{0,2}(?:\.| during .*)$/,
  },
  {
    name: "GitLab CI",
    start: /section_start:\d+:|Executing "step_script" stage|(?:^|\d[OE]\+? ?)\$ /,
    cleanup: /Running after[_ ]script|Uploading artifacts for failed job|Cleaning up (?:project directory|file based)/,
    failed: /ERROR: Job failed/,
  },
  {
    name: "Jenkins",
    start: /\[Pipeline\] (?:sh|bat|powershell)$/,
    cleanup: /\[Pipeline\] (?:\{ \(Declarative: Post Actions\)|End of Pipeline)/,
    failed: /ERROR: script returned exit code|Build step '.{1,80}' marked build as failure/,
  },
  { name: "CircleCI", start: /^#!\/bin\/(?:ba)?sh .*-eo pipefail/, failed: /^Exited with code (?:exit status )?[1-9]/ },
  { name: "Buildkite", start: /^~~~ /, failed: /Error: The command exited with status [1-9]/ },
];

/** Found in every block of text that has a `start` or `failed` mark which matters to a long log. */
export const MARK_CLUE = /##\[|travis_|exited with|section_start|Job failed|\[Pipeline\]|exit code|Exited with code/;
