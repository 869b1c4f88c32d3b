import { type Command, Option } from "commander";
import { wholeNumber } from "./arguments.ts";

const HELP = `
Examples:
  dejabug trace -- npm test
  dejabug trace --function withBase -- npx vitest run test/base.test.ts
  dejabug trace --request http://localhost:3000/cart -- python app.py

For JavaScript, TypeScript and Python. It needs no gateway or account, and nothing leaves this machine.`;

export function describeTraceCommand(program: Command): void {
  program
    .command("trace")
    .description("run a failing test or script, and show the calls that led to the failure and where to look")
    .argument("<command...>")
    .usage("[options] -- <command...>")
    .option("--test <name>", "part of the name of the failing test to explain (default: the first)")
    .addOption(
      new Option("--function <name>", "show its calls in failing and passing tests").conflicts(["call", "origin"]),
    )
    .addOption(new Option("--call <number>", "show one call, line by line").argParser(wholeNumber).conflicts("origin"))
    .option("--origin <value>", "show where a variable's value came from, such as total or 12.result")
    .option("--request <url>", "for a server: a localhost URL to get once it listens")
    .option("--timeout <seconds>", "when to stop the command", wholeNumber, 600)
    .option("--json", "print the answer that debug_trace gives")
    .addHelpText("after", HELP)
    .action(async (argv, options) => (await import("../commands/trace.ts")).trace(argv, options));
}
