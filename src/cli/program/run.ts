import { Command, Option } from "commander";
import { Failure } from "../../core/failure.ts";
import { printable } from "../../core/text/printable.ts";
import { VERSION } from "../../core/version.ts";
import { describeAccountCommands } from "./account.ts";
import { describeAdminCommands, describeHostingCommands } from "./admin.ts";
import { JSON_FLAG, parseWholeNumber } from "./arguments.ts";
import { describeMemoryCommands } from "./memory.ts";
import { describeRelayCommands } from "./relay.ts";
import { describeSetupCommands } from "./setup.ts";

// Only the command line is described in this folder. Each command loads when it runs, so a short one starts fast.

const TRACE_HELP = `
Examples:
  dejabug trace -- npm test
  dejabug trace --function withBase -- npx vitest run test/base.test.ts
  dejabug trace --request http://localhost:3000/cart -- python app.py

For JavaScript, TypeScript and Python. It needs no gateway or account, and nothing leaves this machine.`;

const program = new Command("dejabug")
  .description("A debugger for coding agents, and one memory of its errors for a team.")
  .version(VERSION)
  .addHelpText("after", "\nTo start, in a project:\n  dejabug setup https://bugs.example.com")
  .showHelpAfterError("Add --help to see how it is used.");

describeSetupCommands(program.commandsGroup("Setting up:"));
describeRelayCommands(program.commandsGroup("Serving your agents:"));
describeTraceCommand(program.commandsGroup("Errors and fixes:"));
describeMemoryCommands(program);
program
  .command("explain")
  .description("show how the error in a log is recognised, offline")
  .argument("[file]", "the log, if it is not on standard input")
  .option("--root <dir>", "the project's folder, to make paths relative to it")
  .option(...JSON_FLAG)
  .addOption(new Option("--jsonl", 'answer each line {"text", "root"?} with a line of JSON').conflicts("json"))
  .addHelpText("after", "\nExample:\n  npm test 2>&1 | dejabug explain --root .")
  .action(async (file, options) => (await import("../commands/explain.ts")).explain(file, options));
describeAccountCommands(program.commandsGroup("Accounts and teams:"));
describeHostingCommands(program.commandsGroup("Hosting:"));
describeAdminCommands(program);

// An MCP client that is given only the program's name starts it with no terminal.
const isClient = process.argv.length === 2 && !process.stdin.isTTY;

try {
  await program.parseAsync(isClient ? [...process.argv, "mcp"] : process.argv);
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  console.error(printable(error.message));
  process.exitCode = 1;
}

function describeTraceCommand(program: Command): void {
  program
    .command("trace")
    .description("run a failing test or script, and show the calls that led to the failure and where to look")
    .argument("<command...>")
    .usage("[options] -- <command...>")
    .option("--test <name>", "part of the name of the failing test to explain (default: the first)")
    .addOption(
      new Option("--function <name>", "show its calls in failing and passing tests").conflicts(["call", "origin"]),
    )
    .addOption(
      new Option("--call <number>", "show one call, line by line").argParser(parseWholeNumber).conflicts("origin"),
    )
    .option("--origin <value>", "show where a variable's value came from, such as total or 12.result")
    .option("--request <url>", "for a server: a localhost URL to get once it listens")
    .option("--timeout <seconds>", "when to stop the command", parseWholeNumber, 600)
    .option("--json", "print the answer that debug_trace gives")
    .addHelpText("after", TRACE_HELP)
    .action(async (argv, options) => (await import("../commands/trace.ts")).trace(argv, options));
}
