import { type Command, Option } from "commander";
import { addCommand, collect, JSON_FLAG, PROJECT_ROOT, parsePort } from "./arguments.ts";

const MCP_HELP = `
An MCP client starts this, and \`dejabug setup\` writes the entry. To write one by hand:
  { "mcpServers": { "dejabug": { "command": "dejabug", "args": ["mcp"] } } }`;

const RELAY_HELP = `
Examples:
  dejabug relay --allow-run 'npm test'
  dejabug relay --root ~/code/api --root ~/code/web

Run \`dejabug login URL\` first, or set DEJABUG_API_BASE and DEJABUG_API_KEY.`;

const SERVE_HELP = `
Examples:
  dejabug serve -- npm run dev
  dejabug serve --allow-run 'npm test' --log logs/api.log -- npm run dev

Open the address that it prints, and your agents see that page's console, errors and failed requests too.`;

const PORT_HELP = "the proxy's port (default: the same one each time for this folder, if it is free)";

const ALLOW_HELP = `
Examples:
  dejabug allow 'npm test'            run and debug exactly that
  dejabug allow 'pytest *'            with more arguments, but no flags
  dejabug allow --root ~/code/api     only read it, from an agent that was started elsewhere
  dejabug allow --origin http://localhost:3000
  dejabug allow --remove 'npm test'

A change takes effect at once, in relays that are running too.`;

const withGrantFlags = (command: Command): Command =>
  command
    .option("--allow-run <command>", "a command that they may run and debug; a final * admits more arguments", collect)
    .option("--allow-origin <url>", "an origin that they may open in a headless browser; repeatable", collect)
    .option("--allow-all", "let them run any command and any code, as you");

export function describeRelayCommands(program: Command): void {
  const mcp = addCommand(program, "mcp", "serve the tools to a local agent over stdio, and be its relay")
    .option("--root <dir>", "the project's folder (default: the repository that it is started in)")
    .addOption(new Option("--tools <set>", "list another set of tools").choices(["core", "journal", "all"]));
  withGrantFlags(mcp)
    .addHelpText("after", MCP_HELP)
    .action(async (options) => (await import("../commands/mcp.ts")).mcp(options));

  const relay = program
    .command("relay")
    .description("let your own agents, wherever they run, read and debug projects on this machine")
    .option("--root <dir>", "a folder to serve; repeatable (default: the repository that you are in)", collect)
    .option("--allowed", "serve every folder that `dejabug allow` has listed");
  withGrantFlags(relay)
    .option("--no-ask", "refuse a command outside the grants, and do not ask about it")
    .option("--json", "print a line of JSON for each thing done")
    .addHelpText("after", RELAY_HELP)
    .action(async (options) => (await import("../commands/relay.ts")).relay(options));

  const serve = program
    .command("serve <command...>")
    .description("run your dev server, and let your agents see its terminal, its logs and its pages' consoles")
    .usage("[options] -- <command...>")
    .option(...PROJECT_ROOT)
    .option("--log <file>", "a log file to follow; repeatable", collect)
    .option("--port <port>", PORT_HELP, parsePort)
    .option("--upstream <url>", "the dev server's address (default: the one that it prints or listens on)")
    .option("--no-proxy", "put no proxy before the dev server");
  withGrantFlags(serve)
    .addHelpText("after", SERVE_HELP)
    .action(async (argv, options) => (await import("../commands/serve.ts")).serve(argv, options));

  addCommand(program, "allow", "choose what your agents may read, run and open in a project")
    .argument("[command...]", "in quotes")
    .usage("[options] ['command']")
    .option(...PROJECT_ROOT)
    .option("--origin <url>", "an origin that they may open in a headless browser; repeatable", collect)
    .option("--all", "any command and any code, as you")
    .option("--remove", "take that back, or with nothing named everything in this folder")
    .addOption(new Option("--list", "show what is allowed, in every folder").conflicts(["all", "origin", "remove"]))
    .option(...JSON_FLAG)
    .addHelpText("after", ALLOW_HELP)
    .action(async (words, options) => (await import("../commands/allow.ts")).allow(words, options));

  addCommand(program, "cleanup", "remove the logging that debug_instrument added, offline")
    .option(...PROJECT_ROOT)
    .option(...JSON_FLAG)
    .action(async (options) => (await import("../commands/cleanup.ts")).cleanup(options));

  const guard = addCommand(program, "guard", "refuse commits that hold debug_instrument's logging");
  for (const [action, description] of [
    ["install", "add the check to this repository's pre-commit hook"],
    ["uninstall", "put the hook back as it was"],
    ["check", "fail if what is staged has a marker"],
  ] as const) {
    addCommand(guard, action, description)
      .option("--root <dir>", "the repository (default: the one that you are in)")
      .action(async (options) => (await import("../commands/guard.ts"))[action](options));
  }
}
