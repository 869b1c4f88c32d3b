import { type Command, Option } from "commander";
import { addCommand, JSON_FLAG, PROJECT_ROOT, parseWholeNumber } from "./arguments.ts";

const TRACE_HELP = `
Examples:
  dejabug trace -- npm test
  dejabug trace --function withBase -- npx vitest run test/base.test.ts
  dejabug trace --request http://localhost:3000/cart -- python app.py

For JavaScript, TypeScript and Python. It needs no gateway or account, and nothing leaves this machine.`;

const BISECT_HELP = `
Examples:
  dejabug bisect -- npm test
  dejabug bisect --good v2.1.0 -- pytest tests/test_cart.py

It tells apart a flaky test, your uncommitted change, a commit, an older failure and a cause outside the tree. Every run
is in a scratch copy, so your files, index and stash stay as they are. It needs no gateway or account.`;

const RUN_HELP = `
Examples:
  dejabug run -- npm test
  dejabug run --junit 'reports/*.xml' -- npm test
  dejabug run --branch "$BRANCH_NAME" --pull-request "$CHANGE_ID" --run-url "$BUILD_URL" -- npm test

The command's output and exit code are passed through. What memory knows goes to standard error.
On GitHub Actions and GitLab CI, the run is added to each error's history. Elsewhere, the flags for CI do that.`;

const HOOK_HELP = `
Claude Code runs this, with the event on standard input. \`dejabug setup\` adds it to your settings.
It prints nothing unless memory has a fix or a failed one, and always exits with 0.`;

const EXPORT_HELP = `
Formats:
  dejabug   a backup of the workspace or of one project, memory included; for its owners and admins
  recorder  the journal, as debug-recorder-mcp exports it
  toolkit   what the journal has solved, as a debug-toolkit pack`;

const IMPORT_HELP = `
The format is told from the file. Rows that are there already are skipped, so running it again resumes it.
It asks first. With no terminal, it needs --yes only to put a private workspace's backup into a team.`;

export function describeMemoryCommands(program: Command): void {
  const byFunction = new Option("--function <name>", "show its calls in failing and passing tests");
  const byCall = new Option("--call <number>", "show one call, line by line").argParser(parseWholeNumber);
  program
    .command("trace <command...>")
    .description("run a failing test or script, and show the calls that led to the failure and where to look")
    .usage("[options] -- <command...>")
    .option("--test <name>", "part of the name of the failing test to explain (default: the first)")
    .addOption(byFunction.conflicts(["call", "origin"]))
    .addOption(byCall.conflicts("origin"))
    .option("--origin <value>", "show where a variable's value came from, such as total or 12.result")
    .option("--request <url>", "for a server: a localhost URL to get once it listens")
    .option("--timeout <seconds>", "when to stop the command", parseWholeNumber, 600)
    .option("--json", "print the answer that debug_trace gives")
    .addHelpText("after", TRACE_HELP)
    .action(async (argv, options) => (await import("../commands/trace.ts")).trace(argv, options));

  program
    .command("bisect <command...>")
    .description("find the hunk or the commit that made a command fail, or that it is flaky")
    .usage("[options] -- <command...>")
    .option("--good <commit>", "a commit, branch or tag that passed (default: the last pass seen, or search backwards)")
    .option("--timeout <seconds>", "when to stop one run of the command", parseWholeNumber, 600)
    .option("--json", "print the answer that debug_bisect gives")
    .addHelpText("after", BISECT_HELP)
    .action(async (argv, options) => (await import("../commands/bisect.ts")).bisect(argv, options));

  program
    .command("run <command...>")
    .description("run a command; if it fails, show what memory knows, and learn the fix when it passes")
    .option("--learn", "where CI is set, also learn from a failure and a pass in this one checkout")
    .option("--no-learn", "only look up and record")
    .option("--junit <glob>", "JUnit reports that the command writes; may be repeated", (glob, all: string[] = []) => [
      ...all,
      glob,
    ])
    .option("--branch <name>", "for CI: the branch that is tested")
    .option("--default-branch <name>", "for CI: the default branch (default: main or master)")
    .option("--pull-request <number>", "for CI: the pull request that is tested, if any")
    .option("--commit <hash>", "for CI: the commit that is tested (default: HEAD)")
    .option("--run-url <url>", "for CI: the run's address")
    .option("--job <name>", "for CI: tells this job from others that run the same command, as in a matrix")
    .usage("[options] -- <command...>")
    .addHelpText("after", RUN_HELP)
    .action(async (argv, options) => (await import("../commands/run.ts")).run(argv, options));

  addCommand(program, "hook", "answer a Claude Code hook: put what memory knows beside a command that failed")
    .option("--verbose", "say on standard error what it did, or why it was silent")
    // Only for its help. main.ts runs the hook itself, without loading this parser.
    .addHelpText("after", HOOK_HELP);

  program
    .command("experiments <root>", { hidden: true })
    .action(async (root) => (await import("../commands/experiments.ts")).runExperiments(root));

  const memory = addCommand(
    program,
    "memory",
    "see what is stored about an error, retract or restore its fix, or forget it",
  );
  const commands = () => import("../commands/memory.ts");
  const addMemoryCommand = (usage: string, description: string): Command =>
    addCommand(memory, usage, description)
      .option(...PROJECT_ROOT)
      .option(...JSON_FLAG);

  addMemoryCommand("show", "look up the error on standard input").action(async (options) =>
    (await commands()).show(options),
  );
  for (const [how, description, whichFix] of [
    ["retract", "stop offering an error's fix, and keep it as history", "it was learned (default: the best)"],
    ["restore", "bring back a retracted fix, as it was", "it was retracted (default: the last)"],
    ["forget", "delete an error, with its fixes and logs, for the whole workspace", undefined],
  ] as const) {
    const command = addMemoryCommand(`${how} [signatures...]`, description)
      .option("--project <name>", "a project other than this repository's")
      .addHelpText("after", "\nWith no signature, the error's text is read from standard input.")
      .action(async (signatures, options) => (await commands()).change(how, signatures, options));
    if (whichFix) command.option("--fix <numbers>", `which fix of each, as printed when ${whichFix}`);
  }

  const transfer = (usage: string, description: string): Command =>
    addCommand(program, usage, description)
      .option("--root <dir>", "a checkout of the workspace (default: the repository that you are in)")
      .option("--json", "print the counts as JSON");

  const format = new Option("--format <format>", "see below").choices(["dejabug", "recorder", "toolkit"]);
  transfer("export [file]", "write a backup of the workspace, or its journal, to a file or standard output")
    .addOption(format.default("dejabug"))
    .option("--project <name>", "only the project with this name or id")
    .addHelpText("after", EXPORT_HELP)
    .action(async (file, options) => (await import("../commands/export.ts")).exportTo(file, options));

  transfer("import <file>", "read in a backup, a debug-recorder-mcp export or a debug-toolkit pack")
    .option(
      "--project <name>",
      "the project that an export or a pack goes to (default: this repository's), or which of a backup's to import",
    )
    .option("--yes", "ask nothing")
    .addHelpText("after", IMPORT_HELP)
    .action(async (file, options) => (await import("../commands/import.ts")).importFrom(file, options));

  addCommand(program, "explain", "show how the error in a log is recognised, offline")
    .argument("[file]", "the log, if it is not on standard input")
    .option("--root <dir>", "the project's folder, to make paths relative to it")
    .option(...JSON_FLAG)
    .addOption(new Option("--jsonl", 'answer each line {"text", "root"?} with a line of JSON').conflicts("json"))
    .addHelpText("after", "\nExample:\n  npm test 2>&1 | dejabug explain --root .")
    .action(async (file, options) => (await import("../commands/explain.ts")).explain(file, options));
}
