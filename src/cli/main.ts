#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_DATA_DIR, DEFAULT_PORT } from "../client/defaults.ts";
import { Failure } from "../core/failure.ts";
import { printable } from "../core/text/printable.ts";
import { VERSION } from "../core/version.ts";

// Only the command line is described here. Each command loads when it runs, so a short one starts fast.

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
  .action(async (options) => (await import("./commands/gateway.ts")).gateway(options));

program
  .command("relay")
  .description("let your own agents read this project's files through the gateway")
  .option("--root <dir>", "the folder to serve (default: the repository that you are in)")
  .addHelpText("after", "\nExample:\n  DEJABUG_API_BASE=https://dejabug.example.com DEJABUG_API_KEY=... dejabug relay")
  .action(async (options) => (await import("./commands/relay.ts")).relay(options));

program
  .command("explain")
  .description("show how the error on standard input is recognised, offline")
  .option("--root <dir>", "the project's folder, to make paths relative to it")
  .option("--json", "print JSON")
  .addOption(new Option("--jsonl", 'answer each line {"text", "root"?} with a line of JSON').conflicts("json"))
  .addHelpText("after", "\nExample:\n  npm test 2>&1 | dejabug explain --root .")
  .action(async (options) => (await import("./commands/explain.ts")).explain(options));

program
  .command("demo")
  .description("watch the whole loop on a failing program, in a temporary folder")
  .action(async () => (await import("./commands/demo.ts")).demo());

const admin = program.command("admin").description("manage a running gateway's users, keys and database");
const adminCommands = () => import("./commands/admin.ts");
const adminCommand = (usage: string, description: string): Command =>
  admin
    .command(usage)
    .description(description)
    .option("--data <dir>", `the gateway's data folder (default: ${DEFAULT_DATA_DIR})`)
    .option("--json", "print JSON")
    .addHelpText("after", "\nFor a gateway elsewhere, set DEJABUG_API_BASE and DEJABUG_ADMIN_TOKEN instead of --data.");

adminCommand("add-user <email>", "make a new key, and its user and team if they are missing")
  .option("--team <slug>", "the team that the key is for (default: the user's private workspace)")
  .option("--scopes <list>", "some of memory:read,memory:write,relay (default: all)")
  .action(async (email, options) => (await adminCommands()).addUser(email, options));
adminCommand("users", "list users and their workspaces").action(async (options) =>
  (await adminCommands()).users(options),
);
adminCommand("keys", "list keys").action(async (options) => (await adminCommands()).keys(options));
adminCommand("revoke-key <key>", "stop a key, named by itself or its id, and close its relays").action(
  async (key, options) => (await adminCommands()).revokeKey(key, options),
);
adminCommand("outbox", "show events that have not reached Postgres")
  .option("--retry", "send parked events again")
  .action(async (options) => (await adminCommands()).outbox(options));
admin
  .command("migrate")
  .description("bring the database at DATABASE_URL up to date, before a deploy")
  .action(async () => (await import("./commands/migrate.ts")).migrate());

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  console.error(printable(error.message));
  process.exitCode = 1;
}
