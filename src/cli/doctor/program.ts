import { isAbsolute } from "node:path";
import { isOlder } from "../../client/update-notice.ts";
import { VERSION } from "../../core/version.ts";
import { selfLaunch } from "../installation.ts";
import { namesDejabug, readVersion, resolveProgram } from "../setup/launch.ts";
import type { Finding } from "./finding.ts";

const FETCHES = /(?:^|[\\/])(?:npx|pnpx|bunx|dlx)(?:\.cmd|\.exe)?$/i;

/** What is wrong with a command that should start Dejabug. The command is only inspected, never run. */
export function findProgramProblem(argv: string[], subcommand: string): [Finding["level"], string] | undefined {
  if (argv.some((word) => FETCHES.test(word)))
    return ["fault", "fetches a package from npm, where the name dejabug is not ours"];

  const words = argv.includes(subcommand) ? argv.slice(0, argv.indexOf(subcommand)) : argv.slice(0, 2);
  const missing = words.find((word, at) => (at === 0 || isAbsolute(word)) && !resolveProgram(word));
  if (missing !== undefined) return ["fault", `starts ${missing || "a program"}, which is not there`];

  const program = words.findLast(namesDejabug);
  if (!program) return ["fault", `starts ${words[0]}, and not Dejabug`];
  if (resolveProgram(program) === resolveProgram(selfLaunch().at(-1) ?? "")) return undefined;
  const version = readVersion(program);
  if (version && isOlder(version, VERSION)) return ["fault", `starts the older Dejabug ${version}, at ${program}`];
  return ["warning", `starts another copy of Dejabug, at ${program}`];
}
