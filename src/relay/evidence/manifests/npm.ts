import * as z from "zod";
import { shorten } from "../../../core/text/printable.ts";
import { findInstalledNpmVersion } from "../installed/npm.ts";
import type { ManifestFormat } from "./format.ts";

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

export const packageJson: ManifestFormat = {
  ecosystem: "npm",
  fileName: /^package\.json$/,
  read(text) {
    const { type, scripts, ...tables } = PackageJson.parse(JSON.parse(text));
    const shown = Object.entries(scripts).slice(0, MAX_SCRIPTS);
    return {
      moduleType: type,
      scripts: Object.fromEntries(shown.map(([name, script]) => [shorten(name, 100), shorten(script, 300)])),
      dependencies: Object.values(tables).flatMap((table) => Object.entries(table)),
    };
  },
  installed: async (folder, project) => async (name) =>
    (await findInstalledNpmVersion(project.root, folder, name)) ?? null,
};
