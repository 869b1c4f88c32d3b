import type { Command } from "commander";

const RUN_HELP = `
Example:
  dejabug run -- npm test

The command's output and exit code are passed through. What memory knows goes to standard error.`;

const HOOK_HELP = `
Claude Code runs this, with the event on standard input. \`dejabug setup\` adds it to your settings.
It prints nothing unless memory has a fix or a failed one, and always exits with 0.`;

export function describeMemoryCommands(program: Command): void {
  program
    .command("run")
    .description("run a command; if it fails, show what memory knows, and learn the fix when it passes")
    .argument("<command...>")
    .option("--learn", "learn fixes even where CI is set")
    .option("--no-learn", "only look up and record")
    .usage("[options] -- <command...>")
    .addHelpText("after", RUN_HELP)
    .action(async (argv, options) => (await import("../commands/run.ts")).run(argv, options));

  program
    .command("hook")
    .description("answer a Claude Code hook: put what memory knows beside a command that failed")
    .option("--verbose", "say on standard error what it did, or why it was silent")
    .addHelpText("after", HOOK_HELP)
    .action(async (options) => {
      await (await import("../commands/hook.ts")).hook(options);
      process.exit(0);
    });

  const memory = program
    .command("memory")
    .description("see what is stored about an error, retract its fix, or forget it");
  const commands = () => import("../commands/memory.ts");
  const leaf = (usage: string, description: string): Command =>
    memory
      .command(usage)
      .description(description)
      .option("--root <dir>", "the project's folder (default: the repository that you are in)")
      .option("--json", "print JSON");

  leaf("show", "look up the error on standard input").action(async (options) => (await commands()).show(options));
  for (const [how, description] of [
    ["retract", "stop offering an error's fix, and keep it as history"],
    ["forget", "delete an error, with its fixes and logs, for the whole workspace"],
  ] as const) {
    leaf(`${how} [signature]`, description)
      .option("--project <name>", "a project other than this repository's")
      .addHelpText("after", "\nWith no signature, the error's text is read from standard input.")
      .action(async (signature, options) => (await commands()).withdraw(how, signature, options));
  }
}
