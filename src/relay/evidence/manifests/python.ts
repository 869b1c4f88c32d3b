import { parse } from "smol-toml";
import * as z from "zod";
import { findSites, findVersion } from "../installed/python.ts";
import type { Declared, ManifestFormat } from "./format.ts";

const REQUIREMENT = /^(?<name>[A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?<version>[<>=!~@(][^;]*)?(?:;.*)?$/;

const Requirements = z.array(z.unknown()).transform((items) => items.filter((item) => typeof item === "string"));
const Groups = z.record(z.string(), Requirements).default({});
export const VersionTable = z
  .record(
    z.string(),
    z.union([z.string(), z.object({ version: z.string() }).transform(({ version }) => version)]).catch("*"),
  )
  .default({});

const Poetry = z.object({
  dependencies: VersionTable,
  "dev-dependencies": VersionTable,
  group: z.record(z.string(), z.object({ dependencies: VersionTable })).default({}),
});
const Pyproject = z.object({
  project: z
    .object({
      dependencies: Requirements.default([]),
      "optional-dependencies": Groups,
      dynamic: Requirements.default([]),
    })
    .prefault({}),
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

export const requirementsTxt: ManifestFormat = {
  ...python,
  fileName: /^(?:[\w.-]*[-_.])?requirements(?:[-_.][\w.-]*)?\.(?:txt|in)$/,
  read(text) {
    const lines = text
      .replaceAll("\\\n", " ")
      .split("\n")
      .map((line) => line.replace(/(?:^|\s)#.*|\s--hash.*/, "").trim());
    // Options name no package, and other requirements files beside this one are read separately.
    const namesNoPackage = (line: string): boolean =>
      line === "" || /^(?:--?(?!r|e\b|editable)|(?:-r|--requirement)\s*[\w.-]*requirements[\w.-]*$)/.test(line);
    return parseRequirements(lines.filter((line) => !namesNoPackage(line)));
  },
};

export const pyprojectToml: ManifestFormat = {
  ...python,
  fileName: /^pyproject\.toml$/,
  read(text) {
    const { project, tool, "dependency-groups": groups } = Pyproject.parse(parse(text));
    const { dependencies, "dev-dependencies": development, group } = tool.poetry;
    const poetry = [dependencies, development, ...Object.values(group).map((each) => each.dependencies)];
    const listed = parseRequirements(
      [project.dependencies, Object.values({ ...project["optional-dependencies"] }), Object.values(groups)].flat(2),
    );
    return {
      dependencies: [
        ...listed.dependencies,
        ...poetry.flatMap((table) => Object.entries(table)).filter(([name]) => name !== "python"),
      ],
      unread: project.dynamic.includes("dependencies") ? "Its dependencies are dynamic." : listed.unread,
    };
  },
};

export const pipfile: ManifestFormat = {
  ...python,
  fileName: /^Pipfile$/,
  read: (text) => ({
    dependencies: Object.values(Pipfile.parse(parse(text))).flatMap((table) => Object.entries(table)),
  }),
};

export const otherPythonManifest: ManifestFormat = {
  ...python,
  fileName: /^(?:setup\.py|environment\.ya?ml)$/,
  read: () => ({ dependencies: [], unread: "The relay does not read dependencies from this kind of file." }),
};

function parseRequirements(requirements: string[]): Declared {
  const parts = requirements.map((requirement) => REQUIREMENT.exec(requirement.slice(0, 300))?.groups);
  return {
    dependencies: parts.flatMap((each) => (each?.name ? [[each.name, each.version?.trim() ?? "*"]] : [])),
    unread: parts.includes(undefined) ? "Some of its lines name a path, a URL or another file." : undefined,
  };
}
