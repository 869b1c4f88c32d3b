import { readFileSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { relativeInside } from "../root.ts";
import { type Entry, IN_NODE_MODULES, readFolder, unlessUnreadable } from "./entry.ts";
import { pause } from "./pause.ts";

const PACKAGE_NAME = /(?:^|\/)node_modules\/((?:@[^/]+\/)?[^./][^/]*)$/;

const Names = z.record(z.string(), z.unknown()).catch({});
const Manifest = z.object({ dependencies: Names, peerDependencies: Names, optionalDependencies: Names });

interface Installed {
  entry: Entry;
  /** Of the packages in it. */
  names: string[];
}

/** The installed packages that depend on one of the project's own, directly or through others. */
export async function findWorkspaceDependents(top: string, entries: Entry[]): Promise<Set<Entry>> {
  const reached = new Set(entries.flatMap((entry) => workspaceName(top, entry) ?? []));
  const dependents = new Set<Entry>();
  if (reached.size === 0) return dependents;

  const users = new Map<string, Installed[]>();
  const read = (installed: Installed, folder: string): void => {
    installed.names.push(...(PACKAGE_NAME.exec(folder.replaceAll("\\", "/"))?.slice(1) ?? []));
    for (const name of readDependencies(folder)) {
      const known = users.get(name) ?? [];
      known.push(installed);
      users.set(name, known);
    }
    for (const nested of listPackages(join(folder, "node_modules"))) read(installed, nested);
  };
  for (const entry of entries) {
    if (entry.kind === "installed" && IN_NODE_MODULES.test(entry.path)) read({ entry, names: [] }, entry.from);
    await pause();
  }

  for (const name of reached) {
    for (const { entry, names } of users.get(name) ?? []) {
      dependents.add(entry);
      for (const each of names) reached.add(each);
    }
  }
  return dependents;
}

function workspaceName(top: string, { kind, path, from }: Entry): string | undefined {
  const name = kind === "link" ? PACKAGE_NAME.exec(path)?.[1] : undefined;
  const target = name && unlessUnreadable(() => relativeInside(top, resolve(dirname(from), readlinkSync(from))));
  return name && target !== undefined && !IN_NODE_MODULES.test(target) ? name : undefined;
}

function listPackages(folder: string): string[] {
  return readFolder(folder)
    .filter((child) => child.isDirectory() && !child.name.startsWith("."))
    .flatMap(({ name }) => (name.startsWith("@") ? listPackages(join(folder, name)) : join(folder, name)));
}

function readDependencies(folder: string): string[] {
  try {
    const manifest = Manifest.parse(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")));
    return Object.values(manifest).flatMap((names) => Object.keys(names));
  } catch {
    // A folder of a store has no manifest of its own.
    return [];
  }
}
