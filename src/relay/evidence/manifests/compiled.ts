import { posix } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod";
import { listFolderAndParents } from "../../../core/text/posix-path.ts";
import type { Declared, ManifestFormat } from "./format.ts";
import { VersionTable } from "./python.ts";

const Tables = z.object({
  dependencies: VersionTable,
  "dev-dependencies": VersionTable,
  "build-dependencies": VersionTable,
});
const CargoToml = Tables.extend({ workspace: Tables.optional(), target: z.record(z.string(), Tables).default({}) });

export const cargoToml: ManifestFormat = {
  ecosystem: "cargo",
  fileName: /^Cargo\.toml$/,
  read(text) {
    const { workspace, target, ...own } = CargoToml.parse(parse(text));
    const tables = [own, workspace ?? [], Object.values(target)].flat().flatMap((each) => Object.values(each));
    return { dependencies: tables.flatMap((table) => Object.entries(table)) };
  },
  async installed(folder, project) {
    const [lock] = await project.readAllowed(
      listFolderAndParents(folder).map((above) => posix.join(above, "Cargo.lock")),
    );
    const locked = new Map(matchDependencies(lock?.lines.join("\n") ?? "", /^name = "(.+)"\nversion = "(.+)"/gm));
    return async (name) => locked.get(name);
  },
};

export const goMod: ManifestFormat = {
  ecosystem: "go",
  fileName: /^go\.mod$/,
  read: (text) => ({
    name: /^module ([\w.~/-]{1,200})/m.exec(text)?.[1],
    dependencies: matchDependencies(text, /^(?:require)?[ \t]+([\w.~/-]+) (v\S+)(?: \/\/.*)?$/gm),
  }),
};

export const dotnetProject: ManifestFormat = {
  ecosystem: "nuget",
  fileName: /\.(?:cs|fs|vb)proj$/,
  read: (text) => ({
    dependencies: matchDependencies(
      text,
      /<PackageReference\s+Include="([^"]+)"(?:\s+Version="|\s*>\s*<Version>)?([^"<>/\s]*)/g,
    ),
  }),
};

function matchDependencies(text: string, pattern: RegExp): Declared["dependencies"] {
  return [...text.matchAll(pattern)].map(([, name = "", version]) => [name, version || "*"]);
}
