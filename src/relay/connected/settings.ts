import type { RecognisedError } from "../../core/errors/recognise.ts";
import type { FileChange } from "../../core/fixes/substance.ts";
import { escapeRegExp } from "../../core/patterns.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { captureAll, joinPath, type ProjectIndex } from "./project.ts";
import type { ScriptLine } from "./start-files.ts";

const SETTINGS: readonly RegExp[] = [
  /^(?:package|composer|deno|biome|turbo|[jt]sconfig[\w.-]*)\.jsonc?$|^pnpm-workspace\.yaml$/,
  /^(?:vite|vitest|jest|babel|webpack|rollup|eslint|prettier|postcss|tailwind|next|nuxt|svelte|astro|playwright|tsup)\.config\./,
  /^\.(?:\w+rc(?:\.\w+)?|\w+-versions?|flake8|rspec|rubocop\.yml|golangci\.ya?ml)$/,
  /^(?:pyproject|ruff|Cargo|rust-toolchain)\.toml$|^setup\.(?:py|cfg)$|^(?:tox|pytest|mypy)\.ini$/,
  /^(?:requirements|constraints)[\w.-]*\.(?:txt|in)$|^(?:environment|(?:docker-)?compose[\w.-]*)\.ya?ml$/,
  /^(?:Pipfile|Gemfile|Dockerfile|(?:GNUm|[Mm])akefile|CMakeLists\.txt|go\.(?:mod|work)|pom\.xml|phpunit\.xml)$/,
  /\.(?:gradle(?:\.kts)?|csproj|gemspec)$/,
];

const MANIFEST_BY_LOCKFILE = new Map(
  Object.entries({
    "package.json": ["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"],
    "pyproject.toml": ["poetry.lock", "uv.lock", "pdm.lock"],
    Pipfile: ["Pipfile.lock"],
    "Cargo.toml": ["Cargo.lock"],
    "go.mod": ["go.sum"],
    Gemfile: ["Gemfile.lock"],
    "composer.json": ["composer.lock"],
  }).flatMap(([manifest, lockfiles]) => lockfiles.map((lockfile) => [lockfile, manifest])),
);

/** A name in quotes. */
const QUOTED = /["'`‘](?:--?)?([@\w][\w@/.-]{1,80})["'`’]/g;
/** A name that is no ordinary word, such as `no-unused-vars` or `esModuleInterop`. */
const COMPOUND = /(?<![\w/.@-])(?:--)?(@?[A-Za-z][a-z\d]*(?:(?:[-_/][A-Za-z]|[A-Z])[a-z\d]*)+)(?![\w/-]|\.\w)/g;
const THROWN_IN_PACKAGE = /.*(?:node_modules|site-packages)\/((?:@[^/]+\/)?[^/]+)/;
/** Words too common, in both manifests and errors, to connect the two. */
const COMMON = /^(?:[\d.]+|true|false|null|string|number|object|name|version|description|test|build|src|node|type)$/i;
const MAX_WORDS = 200;

/** Errors about how modules are found or parsed, and the settings that decide it. */
const LOAD_ERROR =
  /Cannot find (?:module|package)|No module named|(?:not|n't|Failed to) resolve|outside a module|ES module|ERR_(?:REQUIRE_ESM|PACKAGE_|UNKNOWN_FILE_EXT)|Unexpected token 'export'/;
const LOAD_SETTING =
  /^["']?(?:type|main|module|moduleResolution|exports|imports|baseUrl|paths|alias|moduleNameMapper|transform|preset|pythonpath)["']? *[:=]|\bsys\.path\b/m;

export function isSetting(path: string): boolean {
  return SETTINGS.some((pattern) => pattern.test(baseName(path))) || /(?:^|\/)requirements\/[^/]+\.txt$/.test(path);
}

export function isLockfile(path: string): boolean {
  return MANIFEST_BY_LOCKFILE.has(baseName(path));
}

/** One lockfile serves every package of a workspace below it. */
export function isLockfileFor(lockfile: string, manifest: string): boolean {
  const isOfItsKind = MANIFEST_BY_LOCKFILE.get(baseName(lockfile)) === baseName(manifest);
  return isOfItsKind && listFolderAndParents(parentFolder(manifest)).includes(parentFolder(lockfile));
}

/** The words of an error that are distinctive enough to show that a setting which has them is about the same thing. */
export function listDistinctiveWords(error: RecognisedError, project: ProjectIndex): string[] {
  return [error, ...error.causes]
    .flatMap(({ type = "", message, frames }) => {
      // What an assertion quotes is the test's data, and the package that throws it is the test's tool.
      if (/assert/i.test(type) || /^(?:expect\(|assert\b)/.test(message)) return [];
      const quoted = /\((?:reading|setting) '/.test(message) ? [] : captureAll(message, QUOTED);
      const thrower = THROWN_IN_PACKAGE.exec(frames[0]?.file ?? "")?.[1] ?? [];
      return quoted.concat(captureAll(`${type} ${message}`, COMPOUND), thrower);
    })
    .filter((word) => !COMMON.test(word) && !project.has(joinPath(project.cwd, word)))
    .slice(0, MAX_WORDS);
}

export function changesLoading({ headline, type }: RecognisedError, changedLines: string): boolean {
  return LOAD_ERROR.test(`${type} ${headline}`) && LOAD_SETTING.test(changedLines);
}

export function changesScript(path: string, changedLines: string, lines: ScriptLine[]): boolean {
  const inManifest = lines.filter(({ folder }) => path === joinPath(folder, "package.json"));
  return inManifest.some(({ script }) => script && changedLines.includes(`"${script}":`));
}

/** The lines that only one side has. Trailing commas are ignored: a new list item gives the line above it one. */
export function joinChangedLines({ before = "", after = "" }: FileChange): string {
  const split = (text: string): Set<string> => new Set(text.split("\n").map((line) => line.trim().replace(/,$/, "")));
  const [was, is] = [split(before), split(after)];
  return [...was, ...is].filter((line) => was.has(line) !== is.has(line)).join("\n");
}

/** Whether the text has any of these as a whole word. As in package names, case is ignored and `-` equals `_`. */
export function mentionsAny(text: string, words: string[]): boolean {
  const normalize = (spelling: string): string => spelling.replaceAll("_", "-");
  const choices = words.filter(Boolean).map((word) => escapeRegExp(normalize(word)));
  return choices.length > 0 && new RegExp(`(?<!\\w-?)(?:${choices.join("|")})(?!-?\\w)`, "i").test(normalize(text));
}
