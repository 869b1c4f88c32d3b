import { type Command, Option } from "commander";
import { DEFAULT_DATA_DIR, DEFAULT_PORT } from "../../client/config-path.ts";
import { addCommand, JSON_FLAG, parseList, parsePort, YES_FLAG } from "./arguments.ts";

const REMOTE_HELP = "\nFor a gateway elsewhere, set DEJABUG_API_BASE and DEJABUG_ADMIN_TOKEN instead of --data.";
const VOUCH = ["--vouch", "you know that this unverified account belongs to its address"] as const;

export function describeAdminCommands(program: Command): void {
  const admin = addCommand(program, "admin", "manage a running gateway's users, keys, limits and database");
  const commands = () => import("../commands/admin.ts");
  const adminCommand = (usage: string, description: string): Command =>
    addCommand(admin, usage, description)
      .option("--data <dir>", `the gateway's data folder (default: ${DEFAULT_DATA_DIR})`)
      .option(...JSON_FLAG)
      .addHelpText("after", REMOTE_HELP);

  adminCommand("add-user <email>", "make a new key, and its user and team if they are missing")
    .option("--team <slug>", "the team that the key is for (default: the user's private workspace)")
    .option("--scopes <list>", "some of memory:read,memory:write,relay (default: all)", parseList)
    .option(...VOUCH)
    .action(async (email, options) => (await commands()).addUser(email, options));
  adminCommand("users", "list users, their workspaces, and the ids that can stand for an email").action(
    async (options) => (await commands()).users(options),
  );
  adminCommand("delete-user <email>", "delete an account and its private workspace")
    .option(...YES_FLAG)
    .action(async (email, options) => (await commands()).deleteUser(email, options));
  adminCommand("keys", "list keys").action(async (options) => (await commands()).keys(options));
  adminCommand("revoke-key <key>", "stop a key, named by itself or its id, and close its relays").action(
    async (key, options) => (await commands()).revokeKey(key, options),
  );
  const signOut = "first end their password, providers, browsers, clients and keys";
  adminCommand("reset-password <email>", "print a link at which that user sets a password")
    .option("--sign-out-everything", signOut)
    .option(...VOUCH)
    .action(async (email, options) => (await commands()).resetPassword(email, options));
  adminCommand(
    "limit <workspace>",
    "show or set the limits on debug_error and storage, for a team's slug or a user's email",
  )
    .option("--daily <limit>", "answers in a UTC day: 10 (hard), 1000:soft, none, or default")
    .option("--monthly <limit>", "the same, in a UTC month")
    .option("--storage <size>", "what it may store: 500MB, 20GB, none, or default")
    .action(async (workspace, options) => (await commands()).limit(workspace, options));
  adminCommand("outbox", "show events that have not reached Postgres")
    .option("--retry", "send parked events again")
    .action(async (options) => (await commands()).outbox(options));
  adminCommand("rebuild", "restore memory, projects, keys and limits from Postgres")
    .option("--workspace <name...>", "only these: a team's slug, or a user's email (default: all)")
    .action(async (options) => (await commands()).rebuild(options));
  addCommand(admin, "migrate", "bring the database at DATABASE_URL up to date, before a deploy").action(async () =>
    (await commands()).migrate(),
  );
}

export function describeHostingCommands(program: Command): void {
  addCommand(program, "gateway", "run the gateway and its database on this machine")
    .option("--port <number>", "the port to listen on, or 0 for any free one", parsePort, DEFAULT_PORT)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--data <dir>", "where everything is stored", DEFAULT_DATA_DIR)
    .addOption(new Option("--public-url <url>", "the address by which others reach it").env("DEJABUG_PUBLIC_URL"))
    .option("--owner <email>", "the first user, made on the first run", "owner@localhost")
    .addHelpText("after", "\nSet DATABASE_URL to use Neon or any Postgres instead of the embedded one.")
    .action(async (options) => (await import("../commands/gateway.ts")).gateway(options));

  addCommand(program, "demo", "watch the whole loop on a failing program, in a temporary folder").action(async () =>
    (await import("../commands/demo.ts")).demo(),
  );
}
