import { join, resolve } from "node:path";
import { Failure } from "../../../../core/failure.ts";
import { type Command, programName } from "../../../run/command.ts";
import type { AdapterLaunch } from "../adapter.ts";

const UNOPTIMISED = "-gcflags=all=-N -l";
const BUILD_VALUES = toWordSet(`C asmflags buildmode compiler covermode coverpkg exec gccgoflags gcflags installsuffix
  ldflags mod modfile o overlay p pgo pkgdir tags toolexec vet`);
const BUILD_SWITCHES = toWordSet("a asan buildvcs c cover json linkshared modcacherw msan race trimpath work x");
/** These would hide the source from the debugger, or put the program where it is not looked for. */
const DROPPED = toWordSet("gcflags json o trimpath");
/** With these, `go` would not run the program itself, so running it would be more than was allowed. */
const NOT_A_RUN = toWordSet("c exec n");
const TEST_VALUES = toWordSet(`bench benchtime blockprofile count coverprofile cpu cpuprofile fuzz fuzztime list
  memprofile mutexprofile outputdir parallel run shuffle skip timeout trace`);
const TEST_SWITCHES = toWordSet("benchmem failfast fullpath short v");
const TESTED_FOLDERS = "{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}";

interface GoProgram {
  program: string;
  args: string[];
  cwd: string;
}

interface GoArguments {
  flags: string[];
  packages: string[];
  args: string[];
}

export function isGoCommand(command: Command): boolean {
  return programName(command) === "go" && ["run", "test"].includes(command.argv[1] ?? "");
}

/** What `go run` or `go test` would run, built outside the project. A binary is taken as it is. */
export async function buildGoProgram(command: Command, launch: AdapterLaunch): Promise<GoProgram> {
  const { argv, cwd } = command;
  if (!isGoCommand(command)) return { program: resolve(cwd, argv[0]), args: argv.slice(1), cwd };
  const program = join(launch.folder, process.platform === "win32" ? "program.exe" : "program");
  const isTest = argv[1] === "test";
  const { flags, packages, args } = splitArguments(argv.slice(2), isTest);
  const go = (...words: string[]): Promise<string> => launch.runBuildStep({ ...command, argv: [argv[0], ...words] });
  const output = [...flags, UNOPTIMISED, "-trimpath=false", "-o", program];
  const [, base = "."] = /^-C=(.*)/s.exec(flags[0] ?? "") ?? [];
  if (!isTest) {
    await go("build", ...output, "-buildvcs=false", ...packages);
    return { program, args, cwd: resolve(cwd, base) };
  }

  const listing = flags.filter((flag) => !flag.startsWith("-vet="));
  const folders = (await go("list", ...listing, "-e", "-f", TESTED_FOLDERS, ...packages)).split("\n").filter(Boolean);
  const folder = chooseFolder(folders, launch);
  await go("test", ...output, "-c", ...(packages.some((name) => name.endsWith(".go")) ? packages : [folder]));
  return { program, args, cwd: folder };
}

/** Each package's tests are a separate program. With several packages, the one that has the breakpoints is chosen. */
function chooseFolder(folders: string[], { setup, caveats }: AdapterLaunch): string {
  const marked = setup.breakpoints.flatMap(({ spec }) => (spec.file ? [join(setup.root.path, spec.file, "..")] : []));
  const [folder, another] = folders.length > 1 ? folders.filter((each) => marked.includes(each)) : folders;
  const shown = (each: string): string => each.replace(setup.root.path, ".");
  if (folder && !another) {
    if (folders.length > 1)
      caveats.add(`Only the tests of ${shown(folder)} were run: Go debugs one package at a time.`);
    return folder;
  }
  if (folders.length === 0) throw new Failure("not_found", "That names no Go package with tests.");
  const choices = folders.slice(0, 20).map(shown).join(", ");
  throw new Failure("invalid_argument", `Go debugs one package's tests at a time. Name one of: ${choices}.`);
}

function splitArguments(words: string[], isTest: boolean): GoArguments {
  const parts: GoArguments = { flags: [], packages: [], args: [] };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, attached] = /^--?(?:test\.)?([^=]+)(=.*)?$/s.exec(word) ?? [];
    if (name === "args") {
      parts.args.push(...words.splice(0));
    } else if (name === undefined) {
      (isTest && isUnknownFlag(parts.args.at(-1)) ? parts.args : parts.packages).push(word);
      if (isTest || (word.endsWith(".go") && words[0]?.endsWith(".go"))) continue;
      parts.args.push(...words.splice(0));
    } else {
      const value = attached ?? (BUILD_VALUES.has(name) || TEST_VALUES.has(name) ? `=${words.shift() ?? ""}` : "");
      if (NOT_A_RUN.has(name)) throw new Failure("invalid_argument", `A go command with -${name} cannot be debugged.`);
      if (DROPPED.has(name)) continue;
      if (!isTest || BUILD_VALUES.has(name) || BUILD_SWITCHES.has(name)) parts.flags.push(`-${name}${value}`);
      else parts.args.push(TEST_VALUES.has(name) || TEST_SWITCHES.has(name) ? `-test.${name}${value}` : word);
    }
  }
  return parts;
}

/** A flag that the tests define, which may take the next word as its value. */
function isUnknownFlag(word = ""): boolean {
  return /^-(?!test\.)[^=]+$/.test(word);
}

function toWordSet(list: string): ReadonlySet<string> {
  return new Set(list.split(/\s+/));
}
