import { type Command, Option } from "commander";
import { addCommand, JSON_FLAG, parseLifetime, parseList, YES_FLAG } from "./arguments.ts";

const ROOT = ["--root <dir>", "the checkout (default: the repository that you are in)"] as const;

const addJsonCommand = (parent: Command, usage: string, description: string): Command =>
  addCommand(parent, usage, description).option(...JSON_FLAG);

export function describeAccountCommands(program: Command): void {
  describeSignIn(program);
  describeCheckouts(program);
  describeTeams(program);
  describeCredentials(program);
}

function describeSignIn(program: Command): void {
  addCommand(program, "login [url]", "sign in to a gateway in your browser")
    .option("--key <key>", "store this API key instead, or with - the one on standard input")
    .option("--force", "sign in again, or to another gateway")
    .option("--no-browser", "only print the address to open")
    .action(async (url, options) => (await import("../commands/login.ts")).login(url, options));
  addCommand(program, "logout", "end this machine's sign-in, and remove its keys").action(async () =>
    (await import("../commands/login.ts")).logout(),
  );
  addJsonCommand(program, "status", "show which gateway, account and workspace are in use here")
    .option(...ROOT)
    .action(async (options) => (await import("../commands/status.ts")).status(options));
  const account = addCommand(program, "account", "reset your password, or delete your account");
  addJsonCommand(account, "reset-password", "print a link at which you set a new password").action(async (options) =>
    (await import("../commands/password.ts")).resetPassword(options),
  );
  addJsonCommand(account, "delete", "delete your account and your private workspace, and leave your teams")
    .option(...YES_FLAG)
    .action(async (options) => (await import("../commands/login.ts")).deleteOwnAccount(options));
}

function describeCheckouts(program: Command): void {
  const workspace = addCommand(program, "workspace", "choose whom a checkout shares its memory with");
  const workspaces = () => import("../commands/workspace.ts");
  addJsonCommand(workspace, "list", "list your workspaces").action(async (options) =>
    (await workspaces()).list(options),
  );
  addJsonCommand(workspace, "use <name>", "bind this checkout to a team, or to private")
    .option(...ROOT)
    .option("--yes", "bring this project's private errors, fixes and sessions to the team, without asking")
    .action(async (name, options) => (await workspaces()).use(name, options));

  const project = addCommand(program, "project", "list, link and delete a workspace's projects");
  const projects = () => import("../commands/project.ts");
  addJsonCommand(project, "list", "list the projects in this checkout's workspace")
    .option(...ROOT)
    .action(async (options) => (await projects()).list(options));
  addJsonCommand(project, "link <project>", "make this repository use that project's memory")
    .option(...ROOT)
    .action(async (name, options) => (await projects()).link(name, options));
  addJsonCommand(project, "unlink", "make this repository use its own memory again")
    .option(...ROOT)
    .action(async (options) => (await projects()).link(undefined, options));
  addJsonCommand(project, "delete <project>", "delete a project with its errors, fixes and sessions, for everyone")
    .option(...ROOT)
    .option(...YES_FLAG)
    .action(async (name, options) => (await projects()).remove(name, options));
}

function describeTeams(program: Command): void {
  const team = addCommand(program, "team", "make or delete a team, and manage who is in it");
  const teams = () => import("../commands/team.ts");
  addJsonCommand(team, "create <team>", "make a team that you own").action(async (slug, options) =>
    (await teams()).create(slug, options),
  );
  addJsonCommand(team, "members <team>", "list its members and open invitations").action(async (slug, options) =>
    (await teams()).members(slug, options),
  );
  addJsonCommand(team, "invite <team> <email>", "print a link by which that person can join")
    .option("--role <role>", "owner, admin, member or viewer (default: member)")
    .action(async (slug, email, options) => (await teams()).invite(slug, email, options));
  addJsonCommand(team, "role <team> <email> <role>", "make a member an owner, admin, member or viewer").action(
    async (slug, email, role, options) => (await teams()).role(slug, email, role, options),
  );
  addJsonCommand(team, "remove <team> <email>", "remove a member, or cancel an invitation").action(
    async (slug, email, options) => (await teams()).remove(slug, email, options),
  );
  addJsonCommand(team, "leave <team>", "leave it").action(async (slug, options) =>
    (await teams()).leave(slug, options),
  );
  addJsonCommand(team, "delete <team>", "delete a team that you own, with all that it has stored, for everyone")
    .option(...YES_FLAG)
    .action(async (slug, options) => (await teams()).deleteTeam(slug, options));
}

function describeCredentials(program: Command): void {
  const credentials = () => import("../commands/credentials.ts");
  const key = addCommand(program, "key", "manage API keys, for CI and for clients without OAuth");
  const expires = new Option("--expires <time>", "such as 12h or 30d, or never").argParser(parseLifetime);
  addJsonCommand(key, "create", "make a key")
    .option("--team <team>", "the team that it is for (default: your private workspace)")
    .option("--name <name>", "what it is for")
    .option("--scopes <list>", "some of memory:read,memory:write,relay (default: all)", parseList)
    .addOption(expires.default(parseLifetime("90d"), "90d"))
    .action(async (options) => (await credentials()).createKey(options));
  addJsonCommand(key, "list", "list your keys")
    .option("--team <team>", "only this team's: everyone's, if you are its owner or admin")
    .action(async (options) => (await credentials()).listKeys(options));
  addJsonCommand(key, "revoke <id>", "stop a key, and close its relays").action(async (id, options) =>
    (await credentials()).revoke("keys", id, options),
  );

  const client = addCommand(program, "client", "manage the clients that you have signed in to");
  addJsonCommand(client, "list", "list them")
    .option("--team <team>", "only this team's: also those of the members whom you manage")
    .action(async (options) => (await credentials()).listClients(options));
  addJsonCommand(client, "revoke <id>", "disconnect one of yours, or of a member whom you manage").action(
    async (id, options) => (await credentials()).revoke("clients", id, options),
  );

  addJsonCommand(program, "audit", "show changes to a workspace's members, keys, clients and limits")
    .option("--team <team>", "a team that you own or administer (default: your private workspace)")
    .option("--before <number>", "only entries older than that one")
    .action(async (options) => (await credentials()).audit(options));
}
