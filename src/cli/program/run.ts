import { Command, Option } from "commander";
import { Failure } from "../../core/failure.ts";
import { printable } from "../../core/text/printable.ts";
import { VERSION } from "../../core/version.ts";
import { describeAccountCommands } from "./account.ts";
import { describeAdminCommands } from "./admin.ts";
import { describeHostingCommands } from "./hosting.ts";
import { describeMemoryCommands } from "./memory.ts";
import { describeRelayCommands } from "./relay.ts";
import { describeSetupCommands } from "./setup.ts";
import { describeTraceCommand } from "./trace.ts";

// Only the command line is described in this folder. Each command loads when it runs, so a short one starts fast.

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
  .option("--json", "print JSON")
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
