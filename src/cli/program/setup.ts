import { type Command, Option } from "commander";
import { addCommand, JSON_FLAG, parseList } from "./arguments.ts";

const CLIENT = [
  "--client <ids>",
  "only these, such as cursor,codex (see install --list)",
  (text: string, earlier: string[] = []): string[] => [...earlier, ...parseList(text)],
] as const;
const DRY_RUN = ["--dry-run", "show what would change, and write nothing"] as const;

const OFFERS = {
  rules: "add the rule to this project's CLAUDE.md, AGENTS.md or the like",
  skill: "add the skill for every project",
  hook: "add the hook that looks up each command that fails in Claude Code",
  learn: "let the hook store failures and their fixes",
  grant: "let agents run and debug this project's test command",
};

const allClients = (): Option => new Option("--all", "every client, found here or not").conflicts("client");

const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  dejabug ${line}`).join("\n")}`;

export function describeSetupCommands(program: Command): void {
  const setup = addCommand(program, "setup [url]", "sign in, add Dejabug to your agents, and check that it works")
    .option("--key <key>", "store this API key instead of signing in, or with - the one on standard input")
    .option("--force", "sign in again, or to another gateway")
    .option("--no-browser", "only print the address to open")
    .option(...CLIENT)
    .addOption(allClients());
  for (const [flag, description] of Object.entries(OFFERS))
    setup.option(`--${flag}`, description).option(`--no-${flag}`, "do not, and do not ask");
  setup
    .option("-y, --yes", "accept every offer that no flag declines")
    .option(...DRY_RUN)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("setup https://bugs.example.com", "setup --yes --no-learn", "setup --yes --dry-run"))
    .addHelpText("after", "\nRun it inside your project. It exits with 1 if a file was left alone or the check failed.")
    .action(async (url, options) => (await import("../commands/setup.ts")).setup(url, options));

  addCommand(program, "install", "add Dejabug to the MCP clients on this machine")
    .addOption(new Option("--list", "show every client, its config and its entry").conflicts("remove"))
    .option(...CLIENT)
    .addOption(allClients())
    .option("--remove", "do as uninstall does")
    .option(...DRY_RUN)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("install --list", "install --client=cursor,codex --dry-run"))
    .action(async (options) => (await import("../commands/install.ts")).install(options));

  addCommand(program, "uninstall", "take out the clients' entries, the hook, the skill and this project's rule")
    .option(...CLIENT)
    .option(...DRY_RUN)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("uninstall --dry-run", "uninstall --client=zed"))
    .action(async (options) => (await import("../commands/install.ts")).uninstall(options));

  addCommand(program, "doctor", "find what is wrong with this machine's setup, and say what to do")
    .option(...JSON_FLAG)
    .addHelpText("after", `${examples("doctor", "doctor --json")}\n\nIt exits with 1 on a fault, and 0 on a warning.`)
    .action(async (options) => (await import("../commands/doctor.ts")).doctor(options));

  addCommand(program, "try", "make a small project with one bug, to try Dejabug on")
    .argument("[folder]", "a folder that does not exist yet", "dejabug-first-bug")
    .addOption(new Option("--lang <language>", "its language").choices(["python", "js"]).default("python"))
    .option(...JSON_FLAG)
    .addHelpText("after", examples("try", "try first-bug --lang js"))
    .action(async (folder, options) => (await import("../commands/try.ts")).tryIt(folder, options));
}
