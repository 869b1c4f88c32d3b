import { type Command, Option } from "commander";
import { DEFAULT_DATA_DIR, DEFAULT_PORT } from "../../client/defaults.ts";
import { port } from "./arguments.ts";

export function describeHostingCommands(program: Command): void {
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
    .command("demo")
    .description("watch the whole loop on a failing program, in a temporary folder")
    .action(async () => (await import("../commands/demo.ts")).demo());
}
