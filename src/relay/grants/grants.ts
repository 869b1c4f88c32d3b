import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { readConfig } from "../../client/config.ts";
import { detectLanguage } from "../../core/errors/paths/file-kinds.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import type { Launch } from "../../core/protocol/debugging.ts";
import { singleQuote } from "../../core/text/shell.ts";
import { locate } from "../files/read-grant.ts";
import { isIgnored } from "../git/ignored.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { explain, quoteWords } from "./command-line.ts";
import { parseOrigin, parseOriginGrant } from "./origins.ts";
import type { Questions } from "./questions.ts";
import {
  type CommandRequest,
  findExtraArguments,
  parseRequest,
  parseRunGrant,
  type RunGrant,
  readStoredGrants,
} from "./run-grant.ts";
import { judgeSelection } from "./selection.ts";

export interface GrantFlags {
  allowRun?: string[] | undefined;
  allowAll?: boolean | undefined;
  allowOrigin?: string[] | undefined;
}

interface Allowed {
  runs: RunGrant[];
  all: boolean;
  origins: string[];
}

/** What the relay's owner has allowed beyond reading. Neither the gateway nor the repository can add to it. */
export class Grants {
  readonly #root: Root;
  readonly #fromFlags: Allowed;
  readonly #questions: Questions | undefined;

  static async from(
    root: Root,
    { allowRun = [], allowAll = false, allowOrigin = [] }: GrantFlags,
    questions?: Questions,
  ): Promise<Grants> {
    const runs = await Promise.all(allowRun.map((text) => parseRunGrant(root, text)));
    return new Grants(root, { runs, all: allowAll, origins: allowOrigin.map(parseOriginGrant) }, questions);
  }

  private constructor(root: Root, fromFlags: Allowed, questions: Questions | undefined) {
    this.#root = root;
    this.#fromFlags = fromFlags;
    this.#questions = questions;
  }

  async describe(): Promise<string> {
    const allowed = await this.#readAllowed();
    const pages = allowed.origins.length > 0 ? ` Its browser can open ${allowed.origins.join(", ")}.` : "";
    return describe(allowed) + pages;
  }

  /** The origins that the user has allowed the browser to open. No other grant adds to them, not even `all`. */
  async origins(): Promise<string[]> {
    return (await this.#readAllowed()).origins;
  }

  async list(): Promise<{ run: string[]; all: boolean; origins: string[] }> {
    const { runs, all, origins } = await this.#readAllowed();
    return { run: [...new Set(runs.map(({ text }) => text))], all, origins };
  }

  /** Throws unless a tool may be installed. No run grant covers that, since it runs other people's code. */
  async permitInstall(command: Command, typed: string): Promise<void> {
    if ((await this.#readAllowed()).all || (await this.#questions?.allows(this.#root, command, typed))) return;
    throw new Failure(
      "refused",
      `Installing takes a yes at the terminal of \`dejabug relay\`, or \`dejabug allow --all\`. Or the user can run it: ${typed}`,
    );
  }

  /** Throws unless everything is allowed. `what` starts the refusal's sentence, as "A condition" does. */
  async requireAll(what: string): Promise<void> {
    if (!(await this.#readAllowed()).all) throw refuseWithoutAll(what);
  }

  /** The only way to get a `Command`. Throws a refusal that names the grant which would allow it. */
  async permit(launch: Launch): Promise<Command> {
    return this.#permit(launch, await this.#readAllowed(), this.#questions);
  }

  /** Like `permit`, but asks nobody and does not throw. With `isNamed`, `allow --all` does not count. */
  async findGranted(command: string, { isNamed = false } = {}): Promise<Command | undefined> {
    const { all, ...rest } = await this.#readAllowed();
    return this.#permit({ command, cwd: "." }, { ...rest, all: all && !isNamed }, undefined).catch(ignoreFailure);
  }

  async #permit(launch: Launch, allowed: Allowed, questions: Questions | undefined): Promise<Command> {
    const requested = await parseRequest(this.#root, launch);
    if (allowed.all) return requested.needsShell || requested.hasPattern ? requested.inShell : requested.command;
    if (requested.needsShell) throw refuseWithoutAll("A command with a pipe, a redirection or a substitution");
    if (Object.keys(launch.env ?? {}).length > 0) throw refuseWithoutAll("Setting the environment");

    let objection = "";
    for (const { grant, command } of listCandidates(allowed.runs, requested)) {
      const extra = findExtraArguments(grant, command);
      const problem = extra && (await checkWildcard(this.#root, command, extra));
      if (extra && !problem) return command;
      const selection = await judgeSelection(this.#root, grant.command, command);
      if (selection?.isAdmitted) return command;
      const wildcardObjection = problem ? ` The * of \`${grant.text}\` does not admit ${problem}.` : "";
      const selectionObjection = selection ? ` The grant \`${grant.text}\` does not admit ${selection.objection}` : "";
      objection = wildcardObjection + selectionObjection || objection;
    }

    const typed = describeCommand(this.#root, requested.command);
    if (await questions?.allows(this.#root, requested.command, typed)) return requested.command;
    const text = quoteWords(typed);
    throw new Failure(
      "refused",
      `The relay may not run that.${objection} ${describe(allowed)} Only the user can allow it, with \`dejabug allow ${text}\` in ${this.#root.path}, or by starting the relay as: dejabug relay --allow-run ${text}`,
    );
  }

  /** Read each time, so `dejabug allow` needs no restart. A grant that cannot be parsed allows nothing. */
  async #readAllowed(): Promise<Allowed> {
    const config = await readConfig().catch(ignoreFailure);
    const { run = [], all = false, origins = [] } = readStoredGrants(config ?? {}, this.#root) ?? {};
    const runs = await Promise.all(run.map((text) => parseRunGrant(this.#root, text).catch(ignoreFailure)));
    return {
      runs: [...this.#fromFlags.runs, ...runs.filter((grant) => grant !== undefined)],
      all: this.#fromFlags.all || all,
      origins: [...new Set([...this.#fromFlags.origins, ...origins.flatMap((text) => parseOrigin(text) ?? [])])],
    };
  }
}

function describe({ runs, all }: Allowed): string {
  if (all) return "It can run any command and any code, as you.";
  if (runs.length === 0) return "It can only read.";
  return `It can read, and run ${[...new Set(runs.map(({ text }) => `\`${text}\``))].join(", ")}.`;
}

function refuseWithoutAll(what: string): Failure {
  const remedy = "Only the user can allow that, with `dejabug allow --all` or `dejabug relay --allow-all`.";
  return new Failure("refused", `${what} can run any code on the user's machine. ${remedy}`);
}

/** The pairs to check, in order. A call that names no folder is tried at the root, then in each grant's own folder. */
function listCandidates(
  runs: RunGrant[],
  { command, namesFolder }: CommandRequest,
): { grant: RunGrant; command: Command }[] {
  const elsewhere = namesFolder
    ? []
    : runs.map((grant) => ({ grant, command: { ...command, cwd: grant.command.cwd } }));
  return [...runs.map((grant) => ({ grant, command })), ...elsewhere];
}

/** A command as it would be typed at the root. */
export function describeCommand(root: Root, { argv, cwd, env }: Command): string {
  const folder = relativeInside(root.path, cwd);
  const settings = Object.entries(env).map(([name, value]) => `${name}=${quoteWords(value)} `);
  const [program, ...args] = argv;
  // Bare, a program with = in its name would read as a setting for the next word.
  const words = [
    program.includes("=") ? singleQuote(program) : quoteWords(program),
    ...args.map((arg) => quoteWords(arg)),
  ];
  return `${folder ? `cd ${quoteWords(folder)} && ` : ""}${settings.join("")}${words.join(" ")}`;
}

/** A URL or a `~` path. Since `test:unit` is a script's name, only known schemes count without a slash after them. */
const ELSEWHERE =
  /^\s*(?:~|[a-z][\w+.-]*:[/\\]|(?:file|data|blob|node|npm|jsr|git|github|gitlab|bitbucket|gist|link|https?):)/i;

/** As in `go run example.com/tool@latest`. */
const REMOTE_PACKAGE = /^[\w-]+\.[\w.-]+\/[^@]*@/;

/** Why a grant's final `*` does not admit these arguments of a command. Undefined when it admits them all. */
async function checkWildcard(root: Root, command: Command, extra: string[]): Promise<string | undefined> {
  for (const argument of extra) {
    const problem = await checkArgument(root, command, argument);
    if (problem) return explain(argument, problem);
  }
  return undefined;
}

async function checkArgument(root: Root, { argv, cwd }: Command, argument: string): Promise<string | undefined> {
  // pytest and compilers read more flags from `@file`, and cargo takes `+toolchain`.
  if (/^\s*[-@+]/.test(argument)) return "is a flag";
  if (/^[\w.-]+\s*[:+?!]*=/.test(argument)) return "is a setting";
  if (ELSEWHERE.test(argument) || REMOTE_PACKAGE.test(argument))
    return "is a URL, or a path outside the project's folder";
  // unittest calls whatever a dotted name leads to, in any module.
  const [top = ""] = argument.split(/[./\\]/);
  if (argv.includes("unittest") && ![top, `${top}.py`].some((name) => existsSync(join(cwd, name)))) {
    return "names no module of this project";
  }

  // A path can be part of an argument, as in `tests/a.py::test_b` or `a.js,b.js`.
  for (const part of new Set([argument, ...argument.split(/::|[,=\s{}]/)])) {
    const path = part.replaceAll("\\", "/");
    // We would resolve `link/..` to the root, but the program resolves it to the parent of the link's target.
    if (/(?:^|\/)\.\.(?:\/|$)/.test(path.replace(/^(?:\.\.(?:\/|$))+/, ""))) return "has .. inside a path";
    for (const file of await withExtensions(root, resolve(cwd, path))) {
      const objection = await checkFile(root, file);
      if (objection) return objection;
    }
  }
  return undefined;
}

/** A path and the files that a runtime would try for it: `node main` runs `main.js`. */
async function withExtensions(root: Root, file: string): Promise<string[]> {
  if (!relativeInside(root.path, file)) return [file];
  const names = await readdir(dirname(file)).catch(() => []);
  const namesakes = names.filter(
    (name) => name.startsWith(`${basename(file)}.`) && (detectLanguage(name) || /\.(?:json|node)$/.test(name)),
  );
  return [file, ...namesakes.map((name) => join(dirname(file), name))];
}

async function checkFile(root: Root, file: string): Promise<string | undefined> {
  try {
    const { realPath } = await locate(root, file);
    // An ignored data file is refused, since a parse error could quote it. Ignored code is allowed: it is build output.
    const isData = !detectLanguage(realPath) && (await stat(realPath)).isFile();
    return isData && (await isIgnored(root, realPath)) ? "names a file that git ignores" : undefined;
  } catch (error) {
    if (error instanceof Failure && error.code === "not_found") return undefined;
    return "names a secret file, or a path outside the project's folder";
  }
}
