import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { detectLanguage } from "../../core/errors/paths/file-kinds.ts";
import { Failure } from "../../core/failure.ts";
import { locate } from "../files/read-grant.ts";
import { isIgnored } from "../git/ignored.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { explain } from "./command-line.ts";

/** A URL or a `~` path. Since `test:unit` is a script's name, only known schemes count without a slash after them. */
const ELSEWHERE =
  /^\s*(?:~|[a-z][\w+.-]*:[/\\]|(?:file|data|blob|node|npm|jsr|git|github|gitlab|bitbucket|gist|link|https?):)/i;

/** As in `go run example.com/tool@latest`. */
const REMOTE_PACKAGE = /^[\w-]+\.[\w.-]+\/[^@]*@/;

/** Why a grant's final `*` does not admit these arguments of a command. Undefined when it admits them all. */
export async function checkWildcard(root: Root, command: Command, extra: string[]): Promise<string | undefined> {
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
