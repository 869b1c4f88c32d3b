import { Command, Option } from "commander";
import { DEFAULT_DATA_DIR, DEFAULT_PORT } from "../../client/defaults.ts";
import { Failure } from "../../core/failure.ts";
import { printable } from "../../core/text/printable.ts";
import { VERSION } from "../../core/version.ts";
import { describeAccountCommands } from "./account.ts";
import { describeAdminCommands } from "./admin.ts";
import { port } from "./arguments.ts";
import { describeMemoryCommands } from "./memory.ts";
import { describeRelayCommands } from "./relay.ts";
import { describeSetupCommands } from "./setup.ts";

// Only the command line is described in this folder. Each command loads when it runs, so a short one starts fast.

const program = new Command("dejabug")
  .description("A debugger for coding agents, and one memory of its errors for a team.")
  .version(VERSION)
  .showHelpAfterError("Add --help to see how it is used.");

program
  .command("gateway")
  .description("run the gateway and its database on this machine")
  .option("--port <number>", "the port to listen on, or 0 for any free one", port, DEFAULT_PORT)
  .option("--host <address>", "the address to listen on", "127.0.0.1")
  .option("--data <dir>", "where everything is stored", DEFAULT_DATA_DIR)
  .addOption(new Option("--public-url <url>", "the address by which others reach it").env("DEJABUG_PUBLIC_URL"))
  .option("--owner <email>", "the first user, made on the first run", "owner@localhost")
  .addHelpText("after", "\nSet DATABASE_URL to use Neon or any Postgres instead of the embedded one.")
  .action(async (options) => (await import("../commands/gateway.ts")).gateway(options));

program
  .command("explain")
  .description("show how the error on standard input is recognised, offline")
  .option("--root <dir>", "the project's folder, to make paths relative to it")
  .option("--json", "print JSON")
  .addOption(new Option("--jsonl", 'answer each line {"text", "root"?} with a line of JSON').conflicts("json"))
  .addHelpText("after", "\nExample:\n  npm test 2>&1 | dejabug explain --root .")
  .action(async (options) => (await import("../commands/explain.ts")).explain(options));

program
  .command("demo")
  .description("watch the whole loop on a failing program, in a temporary folder")
  .action(async () => (await import("../commands/demo.ts")).demo());

describeSetupCommands(program);
describeRelayCommands(program);
describeMemoryCommands(program);
describeAccountCommands(program);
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
