import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { parseJson } from "../../../../core/json.ts";
import { type Command, findOnPath, programName } from "../../../run/command.ts";
import type { AdapterLaunch, UnboundReason } from "../adapter.ts";
import { detectBinaryKind, lacksDebugInfo } from "../binary.ts";

const TAKES_VALUE =
  /^(?:-[pjFZ]|--(?:package|bin|example|test|bench|features|target|target-dir|profile|manifest-path|jobs|exclude|config|color))$/;

const Artifact = z.object({
  executable: z.string(),
  manifest_path: z.string(),
  target: z.object({ name: z.string(), kind: z.array(z.string()), src_path: z.string() }),
  profile: z.object({ test: z.boolean() }),
});
type Artifact = z.infer<typeof Artifact>;

export async function isNative(command: Command): Promise<boolean> {
  return parseCargoVerb(command) !== undefined || (await detectBinaryKind(command)) === "native";
}

/** The binary that the command runs, by its absolute path. A cargo command is built first. */
export async function buildNativeProgram(command: Command, launch: AdapterLaunch): Promise<Command> {
  const verb = parseCargoVerb(command);
  const [program, ...args] = command.argv;
  if (!verb) return { ...command, argv: [resolve(command.cwd, program), ...args] };

  const toolchain = args.splice(0, args[0]?.startsWith("+") ? 2 : 1).slice(0, -1);
  const { options, passed } = splitArguments(args, verb);
  if (options.includes("--no-run")) throw new Failure("invalid_argument", "With --no-run there is nothing to debug.");
  const build = verb === "run" ? ["build"] : ["test", "--no-run"];
  const json = "--message-format=json-render-diagnostics";
  const argv: Command["argv"] = [program, ...toolchain, ...build, "-q", json, ...options];
  const printed = await launch.runBuildStep({ ...command, argv });
  const artifacts = printed
    .split("\n")
    .flatMap((line) => parseJson(Artifact, line) ?? [])
    .filter(({ profile, target }) => profile.test === (verb === "test") && !target.kind.includes("custom-build"));
  const candidates = verb === "test" ? await filterWithTests(artifacts, passed, command, launch) : artifacts;
  const { executable, manifest_path } = chooseArtifact(candidates);
  const folder = dirname(manifest_path);
  // A panic's message is read from the output, which the test harness would hold back.
  const env = { ...command.env, CARGO_MANIFEST_DIR: folder, RUST_TEST_NOCAPTURE: "1" };
  return { argv: [executable, ...passed], cwd: verb === "test" ? folder : command.cwd, env };
}

/** Gives the reason, and notes it, if the program has no debug information. */
export async function checkDebugInfo(program: string, launch: AdapterLaunch): Promise<UnboundReason | undefined> {
  if (!(await lacksDebugInfo(program))) return undefined;
  const obstacle = "The program has no debug information. Build it with -g, or with cargo's dev profile.";
  launch.caveats.add(obstacle);
  return { obstacle };
}

/** Where Rust keeps its debugger scripts. Asked outside the project, whose toolchain file could name any program. */
export async function findRustScripts(command: Command, launch: AdapterLaunch): Promise<string | undefined> {
  const [rustc] = findOnPath("rustc", command);
  if (!rustc) return undefined;
  const sysroot = await launch
    .runBuildStep({ ...command, cwd: launch.folder, argv: [rustc, "--print", "sysroot"] })
    .catch(() => "");
  return sysroot ? join(sysroot.trim(), "lib", "rustlib", "etc") : undefined;
}

function parseCargoVerb(command: Command): "run" | "test" | undefined {
  if (programName(command) !== "cargo") return undefined;
  const verb = command.argv.slice(1).find((word) => !word.startsWith("+"));
  if (verb === "run" || verb === "r") return "run";
  return verb === "test" || verb === "t" ? "test" : undefined;
}

function splitArguments(words: string[], verb: "run" | "test"): { options: string[]; passed: string[] } {
  const options: string[] = [];
  const passed: string[] = [];
  for (let word = words.shift(); word !== undefined && word !== "--"; word = words.shift()) {
    if (TAKES_VALUE.test(word)) options.push(word, ...words.splice(0, 1));
    else if (!word.startsWith("-")) passed.push(word, ...(verb === "run" ? words.splice(0) : []));
    else if (!/^(?:-q|--quiet|-v+|--verbose)$/.test(word)) options.push(word);
  }
  return { options, passed: [...passed, ...words] };
}

/** A crate builds a test program for each target, and most of them hold none of the tests that were asked for. */
async function filterWithTests(
  artifacts: Artifact[],
  passed: string[],
  command: Command,
  launch: AdapterLaunch,
): Promise<Artifact[]> {
  if (artifacts.length < 2) return artifacts;
  const kept: Artifact[] = [];
  for (const artifact of artifacts) {
    const listed = await launch
      .runBuildStep({ ...command, argv: [artifact.executable, ...passed, "--list"] })
      .catch(() => "");
    if (/: test$/m.test(listed)) kept.push(artifact);
  }
  return kept;
}

function chooseArtifact(artifacts: Artifact[]): Artifact {
  const [artifact, another] = artifacts;
  if (!artifact) throw new Failure("not_found", "cargo built no program, or no test, that matches the command.");
  if (!another) return artifact;
  const choices = artifacts.map(({ target: { kind, name } }) =>
    /^(?:bin|test|example|bench)$/.test(kind[0] ?? "") ? `--${kind[0]} ${name}` : `-p ${name} --lib`,
  );
  throw new Failure("invalid_argument", `One program is debugged at a time. Add one of: ${choices.sort().join(", ")}.`);
}
