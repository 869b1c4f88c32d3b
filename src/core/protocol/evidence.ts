import * as z from "zod";
import { Path } from "./debugging.ts";

// What the relay finds out about a failure, under the read grant. Paths are relative to the root.

export const LineNumber = z.int().min(1);
const Word = z.string().min(1).max(214);

/** A run of a file's lines, redacted. */
export const Excerpt = z.object({
  path: Path,
  startLine: LineNumber,
  lines: z.array(z.string()),
  totalLines: z.int(),
});
export type Excerpt = z.infer<typeof Excerpt>;

export const Source = Excerpt.extend({
  failingLine: LineNumber.optional(),
  /** With no failing line: the line that a name or a description led to. */
  foundLine: LineNumber.optional(),
  /** The path as the error spelt it, when only its end matched this file. */
  guessedFrom: z.string().optional(),
});
export type Source = z.infer<typeof Source>;

export const Unread = z.object({ path: z.string(), reason: z.string() });
export type Unread = z.infer<typeof Unread>;

export const Definition = Excerpt.extend({
  name: z.string(),
  /** The name is imported from this file, which has no declaration of it. */
  isWholeFile: z.boolean().optional(),
  /** What the failing file would import it from, when it is exported. */
  specifier: z.string().optional(),
});
export type Definition = z.infer<typeof Definition>;

export const INQUIRY_ITEMS = 8;

/** What the rules that match an error want to know. */
export const Inquiry = z.object({
  /** Files that the error names without a line. */
  files: z.array(Path).max(INQUIRY_ITEMS).optional(),
  /** Identifiers: where they are used, and where else they are declared. */
  names: z.array(Word).max(INQUIRY_ITEMS).optional(),
  /** The last name in each import that failed. Only those are looked for under other spellings. */
  imports: z.array(Word).max(INQUIRY_ITEMS).optional(),
  npmPackages: z.array(Word).max(INQUIRY_ITEMS).optional(),
  pythonModules: z.array(Word).max(INQUIRY_ITEMS).optional(),
  paths: z.array(Path).max(INQUIRY_ITEMS).optional(),
  /** For an error that does not say which file was missing: the paths quoted near the failing line. */
  quotedPaths: z.boolean().optional(),
  programs: z.array(Word).max(INQUIRY_ITEMS).optional(),
  /** Words to find the lines of, in source, scripts and settings. */
  literals: z.array(Word).max(INQUIRY_ITEMS).optional(),
});
export type Inquiry = z.infer<typeof Inquiry>;

const MODULE_SYSTEMS = ["esm", "commonjs"] as const;

export const Import = z.object({
  specifier: z.string(),
  line: LineNumber,
  /** Where the specifier is, when that is not the statement's start. */
  specifierAt: z.object({ line: LineNumber, column: z.int().min(1) }).optional(),
  /** `imported` is `default`, or `*` for the module as a whole. */
  names: z.array(z.object({ imported: z.string(), local: z.string() })),
  /** `unknown` is an alias or the like, which only the project's own tools can follow. */
  leadsTo: z.enum(["file", "package", "nothing", "unknown"]),
  file: Path.optional(),
  /** Of that file, when every one of them is known. */
  exports: z.array(z.string()).optional(),
  system: z.enum(MODULE_SYSTEMS).optional(),
  /** A specifier that names a real file: this one's in full, or else the nearest. */
  corrected: z.string().optional(),
});
export type Import = z.infer<typeof Import>;

const Use = z.object({ name: z.string(), line: LineNumber, column: z.int().min(1) });

/** The names in a JavaScript, TypeScript or Python file. */
export const Outline = z.object({
  path: Path,
  system: z.enum(MODULE_SYSTEMS).optional(),
  /** In scope at the failing line, the language's own included. */
  visible: z.array(z.string()),
  /** Bound anywhere in the file. */
  declared: z.array(z.string()),
  /** Properties, methods and keys that it, or a file that it imports, defines. */
  members: z.array(z.string()),
  /** Of the names that were asked about. */
  uses: z.array(Use),
  imports: z.array(Import),
  /** A further import belongs before this line. */
  importLine: LineNumber,
});
export type Outline = z.infer<typeof Outline>;

const ECOSYSTEMS = ["npm", "python", "cargo", "go", "nuget"] as const;
export type Ecosystem = (typeof ECOSYSTEMS)[number];

export const Dependency = z.object({
  name: z.string(),
  ecosystem: z.enum(ECOSYSTEMS),
  manifest: Path,
  /** As the manifest spells it. */
  declared: z.string(),
  /** Null when it is known not to be installed. */
  installed: z.string().nullable().optional(),
});
export type Dependency = z.infer<typeof Dependency>;

export const Manifest = z.object({
  path: Path,
  ecosystem: z.enum(ECOSYSTEMS),
  /** Why its dependencies are not all listed. */
  unread: z.string().optional(),
  /** A Go module's path. */
  name: z.string().optional(),
  scripts: z.record(z.string(), z.string()).optional(),
  /** The `type` of a package.json. */
  moduleType: z.string().optional(),
});
export type Manifest = z.infer<typeof Manifest>;

export const Environment = z.object({
  /** Where the command ran. */
  cwd: z.string(),
  /** Nearest first. */
  manifests: z.array(Manifest),
  dependencies: z.array(Dependency),
  lockfiles: z.array(Path),
  virtualenvs: z.array(Path),
  hasNodeModules: z.boolean(),
  hasEnvFile: z.boolean(),
  platform: z.string(),
});
export type Environment = z.infer<typeof Environment>;

export const PackageFact = z.object({
  name: z.string(),
  isStandard: z.boolean(),
  /** `node_modules`, a virtualenv's path, or `system` for the Python on the relay's PATH. */
  installedIn: z.array(z.string()),
  /** The project's files of that name. */
  localFiles: z.array(Path),
  /** A real module that it may be a misspelling of. */
  nearest: z.string().optional(),
});
export type PackageFact = z.infer<typeof PackageFact>;

/** Given only for a path inside the root. */
export const PathFact = z.object({
  asked: z.string(),
  path: z.string(),
  kind: z.enum(["file", "folder", "missing"]),
  isExecutable: z.boolean().optional(),
  isReadable: z.boolean().optional(),
  isWritable: z.boolean().optional(),
  /** A script's first line ends in a carriage return. */
  hasCrlfShebang: z.boolean().optional(),
  /** Of a missing path: the deepest of its folders that exists. */
  existingFolder: z.string().optional(),
  /** A real file whose path differs by a slip. */
  misspeltFrom: Path.optional(),
  /** Real files of the same name in other folders. */
  namesakes: z.array(Path).optional(),
});
export type PathFact = z.infer<typeof PathFact>;

export const ProgramFact = z.object({
  name: z.string(),
  /** On the relay's PATH, which need not be the failing command's. */
  isOnPath: z.boolean(),
  /** In node_modules/.bin, in a virtualenv, or one of the project's scripts. */
  inProject: Path.optional(),
  nearest: z.string().optional(),
});
export type ProgramFact = z.infer<typeof ProgramFact>;

export const Mention = z.object({ literal: z.string(), file: Path, line: LineNumber, text: z.string() });
export type Mention = z.infer<typeof Mention>;

/** What the text alone says of a name, in a language that has no outline. */
export const NameFact = z.object({
  name: z.string(),
  isDeclared: z.boolean(),
  nearest: z.string().optional(),
  importLine: LineNumber,
});
export type NameFact = z.infer<typeof NameFact>;

export const GitFacts = z.object({
  branch: z.string().optional(),
  commit: z.string().optional(),
  uncommitted: z.array(z.string()).describe("The first changed files, each after git's status letters."),
  uncommitted_count: z.number(),
  uncommitted_diff: z.string().optional().describe("Of the files that were read."),
  recent_commits: z
    .array(z.object({ commit: z.string(), author: z.string(), date: z.string(), subject: z.string(), at: z.string() }))
    .describe("The commits that last changed the lines in question, newest first."),
});
export type GitFacts = z.infer<typeof GitFacts>;

/** All optional, since a part that is slow to gather is left out. */
export const Surroundings = z.object({
  definitions: z.array(Definition).optional(),
  outlines: z.array(Outline).optional(),
  environment: Environment.optional(),
  git: GitFacts.optional(),
  packages: z.array(PackageFact).optional(),
  paths: z.array(PathFact).optional(),
  programs: z.array(ProgramFact).optional(),
  mentions: z.array(Mention).optional(),
  names: z.array(NameFact).optional(),
});
export type Surroundings = z.infer<typeof Surroundings>;

/** The files of which some text left the machine. */
export function listFilesShown({
  sources,
  definitions = [],
  mentions = [],
}: Surroundings & { sources: Source[] }): string[] {
  return [...new Set([...[...sources, ...definitions].map(({ path }) => path), ...mentions.map(({ file }) => file)])];
}
