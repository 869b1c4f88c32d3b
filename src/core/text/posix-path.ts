// For paths relative to a project's root, where the root itself is "". A Worker has no node:path.

export function parentFolder(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).at(-1) ?? path;
}

/** A folder and each one above it, up to the root. */
export function listFolderAndParents(folder: string): string[] {
  return folder === "" ? [""] : [folder, ...listFolderAndParents(parentFolder(folder))];
}

/** How to reach `path` from inside `folder`. */
export function pathFrom(folder: string, path: string): string {
  const [from, to] = [folder.split("/").filter(Boolean), path.split("/").filter(Boolean)];
  const differing = from.findIndex((name, depth) => name !== to[depth]);
  const shared = differing < 0 ? from.length : differing;
  return [...from.slice(shared).map(() => ".."), ...to.slice(shared)].join("/") || ".";
}

/** The same, in the form that an import or a shell needs for a file beside it. */
export function explicitPathFrom(folder: string, path: string): string {
  const relative = pathFrom(folder, path);
  return relative.startsWith("../") ? relative : `./${relative}`;
}
