import { Command } from "commander";
import { Failure } from "../../core/failure.ts";
import { printable } from "../../core/text/printable.ts";
import { VERSION } from "../../core/version.ts";
import { describeAccountCommands } from "./account.ts";
import { describeAdminCommands, describeHostingCommands } from "./admin.ts";
import { describeMemoryCommands } from "./memory.ts";
import { describeRelayCommands } from "./relay.ts";
import { describeSetupCommands } from "./setup.ts";

// Only the command line is described in this folder. Each command loads when it runs, so a short one starts fast.

export async function runProgram(): Promise<void> {
  // An MCP client that is given only the program's name starts it with no terminal.
  const isClient = process.argv.length === 2 && !process.stdin.isTTY;

  try {
    await buildProgram().parseAsync(isClient ? [...process.argv, "mcp"] : process.argv);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(printable(error.message));
    process.exitCode = 1;
  }
}

/** Every command and flag, with its help. Nothing is parsed or run. */
export function buildProgram(): Command {
  const program = new Command("dejabug")
    .description("A debugger for coding agents, and one memory of its errors for a team.")
    .version(VERSION)
    .addHelpText("after", "\nTo start, in a project:\n  dejabug setup https://bugs.example.com")
    .showHelpAfterError("Add --help to see how it is used.");

  describeSetupCommands(program.commandsGroup("Setting up:"));
  describeRelayCommands(program.commandsGroup("Serving your agents:"));
  describeMemoryCommands(program.commandsGroup("Errors and fixes:"));
  describeAccountCommands(program.commandsGroup("Accounts and teams:"));
  describeHostingCommands(program.commandsGroup("Hosting:"));
  describeAdminCommands(program);
  return program;
}
