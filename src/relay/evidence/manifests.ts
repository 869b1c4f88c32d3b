import { posix } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod";
import type { Ecosystem, Manifest } from "../../core/protocol/evidence.ts";
import { listFolderAndParents } from "../../core/text/posix-path.ts";
import { shorten } from "../../core/text/printable.ts";
import { findInstalledNpmVersion, findSites, findVersion } from "./installed.ts";
import type { ProjectReader } from "./project-reader.ts";

export interface Declared extends Pick<Manifest, "unread" | "name" | "scripts" | "moduleType"> {
  /** Each name with its version as the manifest spells it. */
  dependencies: [name: string, version: string][];
}

/** One kind of file in which a project says what it depends on. */
export interface ManifestFormat {
  ecosystem: Ecosystem;
  fileName: RegExp;
  /** Throws when the text is not of this format. */
  read(text: string): Declared;
  /** Returns a lookup of installed versions for a manifest in `folder`. Null means known not to be installed. */
  installed?(folder: string, project: ProjectReader): Promise<(name: string) => Promise<string | null | undefined>>;
}

const MAX_SCRIPTS = 100;
const Table = z.record(z.string(), z.string()).default({});

const PackageJson = z.object({
  type: z.string().max(20).optional(),
  scripts: Table,
  dependencies: Table,
  devDependencies: Table,
  optionalDependencies: Table,
  peerDependencies: Table,
});

const packageJson: ManifestFormat = {
  ecosystem: "npm",
  fileName: /^package\.json$/,
  read(text) {
    const { type, scripts, ...tables } = PackageJson.parse(JSON.parse(text));
    const shown = Object.entries(scripts).slice(0, MAX_SCRIPTS);
    return {
      moduleType: type,
      scripts: Object.fromEntries(shown.map(([name, script]) => [shorten(name, 100), shorten(script, 300)])),
      dependencies: listEntries(Object.values(tables)),
    };
  },
  installed: async (folder, project) => async (name) =>
    (await findInstalledNpmVersion(project.root, folder, name)) ?? null,
};

const REQUIREMENT = /^(?<name>[A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?<version>[<>=!~@(][^;]*)?(?:;.*)?$/;

const Requirements = z.array(z.unknown()).transform((items) => items.filter((item) => typeof item === "string"));
const Groups = z.record(z.string(), Requirements).default({});
const Version = z.union([z.string(), z.object({ version: z.string() }).transform(({ version }) => version)]);
const VersionTable = z.record(z.string(), Version.catch("*")).default({});

const Poetry = z.object({
  dependencies: VersionTable,
  "dev-dependencies": VersionTable,
  group: z.record(z.string(), z.object({ dependencies: VersionTable })).default({}),
});
const Project = z.object({
  dependencies: Requirements.default([]),
  "optional-dependencies": Groups,
  dynamic: Requirements.default([]),
});
const Pyproject = z.object({
  project: Project.prefault({}),
  "dependency-groups": Groups,
  tool: z.object({ poetry: Poetry.prefault({}) }).prefault({}),
});
const Pipfile = z.object({ packages: VersionTable, "dev-packages": VersionTable });

const python: Pick<ManifestFormat, "ecosystem" | "installed"> = {
  ecosystem: "python",
  async installed(folder, project) {
    const [site] = await findSites(folder, project);
    return async (name) => site && (findVersion(site, name) ?? null);
  },
};

const requirementsTxt: ManifestFormat = {
  ...python,
  fileName: /^(?:[\w.-]*[-_.])?requirements(?:[-_.][\w.-]*)?\.(?:txt|in)$/,
  read(text) {
    const unfolded = text.replaceAll("\\\n", " ").split("\n");
    const lines = unfolded.map((line) => line.replace(/(?:^|\s)#.*|\s--hash.*/, "").trim());
    // Options name no package, and other requirements files beside this one are read separately.
    const namesNoPackage = (line: string): boolean =>
      line === "" || /^(?:--?(?!r|e\b|editable)|(?:-r|--requirement)\s*[\w.-]*requirements[\w.-]*$)/.test(line);
    return parseRequirements(lines.filter((line) => !namesNoPackage(line)));
  },
};

const pyprojectToml: ManifestFormat = {
  ...python,
  fileName: /^pyproject\.toml$/,
  read(text) {
    const { project, tool, "dependency-groups": groups } = Pyproject.parse(parse(text));
    const { dependencies, "dev-dependencies": development, group } = tool.poetry;
    const poetry = [dependencies, development, ...Object.values(group).map((each) => each.dependencies)];
    const lists = [project.dependencies, ...Object.values(project["optional-dependencies"]), ...Object.values(groups)];
    const listed = parseRequirements(lists.flat());
    return {
      dependencies: [...listed.dependencies, ...listEntries(poetry).filter(([name]) => name !== "python")],
      unread: project.dynamic.includes("dependencies") ? "Its dependencies are dynamic." : listed.unread,
    };
  },
};

const pipfile: ManifestFormat = {
  ...python,
  fileName: /^Pipfile$/,
  read: (text) => ({ dependencies: listEntries(Object.values(Pipfile.parse(parse(text)))) }),
};

const otherPythonManifest: ManifestFormat = {
  ...python,
  fileName: /^(?:setup\.py|environment\.ya?ml)$/,
  read: () => ({ dependencies: [], unread: "The relay does not read dependencies from this kind of file." }),
};

const Tables = z.object({
  dependencies: VersionTable,
  "dev-dependencies": VersionTable,
  "build-dependencies": VersionTable,
});
const CargoToml = Tables.extend({ workspace: Tables.optional(), target: z.record(z.string(), Tables).default({}) });

const cargoToml: ManifestFormat = {
  ecosystem: "cargo",
  fileName: /^Cargo\.toml$/,
  read(text) {
    const { workspace, target, ...own } = CargoToml.parse(parse(text));
    const tables = [own, workspace ?? [], Object.values(target)].flat().flatMap((each) => Object.values(each));
    return { dependencies: listEntries(tables) };
  },
  async installed(folder, project) {
    const lockfiles = listFolderAndParents(folder).map((above) => posix.join(above, "Cargo.lock"));
    const [lock] = await project.readAllowed(lockfiles);
    const locked = new Map(matchDependencies(lock?.lines.join("\n") ?? "", /^name = "(.+)"\nversion = "(.+)"/gm));
    return async (name) => locked.get(name);
  },
};

const goMod: ManifestFormat = {
  ecosystem: "go",
  fileName: /^go\.mod$/,
  read: (text) => ({
    name: /^module ([\w.~/-]{1,200})/m.exec(text)?.[1],
    dependencies: matchDependencies(text, /^(?:require)?[ \t]+([\w.~/-]+) (v\S+)(?: \/\/.*)?$/gm),
  }),
};

const PACKAGE_REFERENCE = /<PackageReference\s+Include="([^"]+)"(?:\s+Version="|\s*>\s*<Version>)?([^"<>/\s]*)/g;

const dotnetProject: ManifestFormat = {
  ecosystem: "nuget",
  fileName: /\.(?:cs|fs|vb)proj$/,
  read: (text) => ({ dependencies: matchDependencies(text, PACKAGE_REFERENCE) }),
};

export const MANIFEST_FORMATS: readonly ManifestFormat[] = [
  packageJson,
  requirementsTxt,
  pyprojectToml,
  pipfile,
  otherPythonManifest,
  cargoToml,
  goMod,
  dotnetProject,
];

function listEntries(tables: Record<string, string>[]): Declared["dependencies"] {
  return tables.flatMap((table) => Object.entries(table));
}

function parseRequirements(requirements: string[]): Declared {
  const parts = requirements.map((requirement) => REQUIREMENT.exec(requirement.slice(0, 300))?.groups);
  return {
    dependencies: parts.flatMap((each) => (each?.name ? [[each.name, each.version?.trim() ?? "*"]] : [])),
    unread: parts.includes(undefined) ? "Some of its lines name a path, a URL or another file." : undefined,
  };
}

function matchDependencies(text: string, pattern: RegExp): Declared["dependencies"] {
  return [...text.matchAll(pattern)].map(([, name = "", version]) => [name, version || "*"]);
}
