import { type Command, Option } from "commander";
import { DEFAULT_DATA_DIR, DEFAULT_PORT } from "../../client/config-path.ts";
import { JSON_FLAG, parseList, parsePort, YES_FLAG } from "./arguments.ts";

const VOUCH = ["--vouch", "you know that this unverified account belongs to its address"] as const;

export function describeAdminCommands(program: Command): void {
  const admin = program.command("admin").description("manage a running gateway's users, keys, limits and database");
  const adminCommands = () => import("../commands/admin.ts");
  const adminCommand = (usage: string, description: string): Command =>
    admin
      .command(usage)
      .description(description)
      .option("--data <dir>", `the gateway's data folder (default: ${DEFAULT_DATA_DIR})`)
      .option(...JSON_FLAG)
      .addHelpText(
        "after",
        "\nFor a gateway elsewhere, set DEJABUG_API_BASE and DEJABUG_ADMIN_TOKEN instead of --data.",
      );

  adminCommand("add-user <email>", "make a new key, and its user and team if they are missing")
    .option("--team <slug>", "the team that the key is for (default: the user's private workspace)")
    .option("--scopes <list>", "some of memory:read,memory:write,relay (default: all)", parseList)
    .option(...VOUCH)
    .action(async (email, options) => (await adminCommands()).addUser(email, options));
  adminCommand("users", "list users and their workspaces").action(async (options) =>
    (await adminCommands()).users(options),
  );
  adminCommand("delete-user <email>", "delete an account and its private workspace")
    .option(...YES_FLAG)
    .action(async (email, options) => (await adminCommands()).deleteUser(email, options));
  adminCommand("keys", "list keys").action(async (options) => (await adminCommands()).keys(options));
  adminCommand("revoke-key <key>", "stop a key, named by itself or its id, and close its relays").action(
    async (key, options) => (await adminCommands()).revokeKey(key, options),
  );
  adminCommand("reset-password <email>", "print a link at which that user sets a password")
    .option(
      "--sign-out-everything",
      "first end their password, providers, browsers, clients and keys (always, if unverified)",
    )
    .option(...VOUCH)
    .action(async (email, options) => (await adminCommands()).resetPassword(email, options));
  adminCommand("limit <workspace>", "show or set the limits on debug_error, for a team's slug or a user's email")
    .option("--daily <limit>", "answers in a UTC day: 10 (hard), 1000:soft, none, or default")
    .option("--monthly <limit>", "the same, in a UTC month")
    .action(async (workspace, options) => (await adminCommands()).limit(workspace, options));
  adminCommand("outbox", "show events that have not reached Postgres")
    .option("--retry", "send parked events again")
    .action(async (options) => (await adminCommands()).outbox(options));
  adminCommand("rebuild", "restore memory, projects, keys and limits from Postgres")
    .option("--workspace <name...>", "only these: a team's slug, or a user's email (default: all)")
    .action(async (options) => (await adminCommands()).rebuild(options));
  admin
    .command("migrate")
    .description("bring the database at DATABASE_URL up to date, before a deploy")
    .action(async () => (await adminCommands()).migrate());
}

export function describeHostingCommands(program: Command): void {
  program
    .command("gateway")
    .description("run the gateway and its database on this machine")
    .option("--port <number>", "the port to listen on, or 0 for any free one", parsePort, DEFAULT_PORT)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--data <dir>", "where everything is stored", DEFAULT_DATA_DIR)
    .addOption(new Option("--public-url <url>", "the address by which others reach it").env("DEJABUG_PUBLIC_URL"))
    .option("--owner <email>", "the first user, made on the first run", "owner@localhost")
    .addHelpText("after", "\nSet DATABASE_URL to use Neon or any Postgres instead of the embedded one.")
    .action(async (options) => (await import("../commands/gateway.ts")).gateway(options));

  program
    .command("demo")
    .description("watch the whole loop on a failing program, in a temporary folder")
    .action(async () => (await import("../commands/demo.ts")).demo());
}
