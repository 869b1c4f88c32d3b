import { parentFolder } from "../../../core/text/posix-path.ts";
import { captureAll, joinPath } from "../project.ts";
import { findSources } from "./c.ts";
import { HASH_COMMENTS, type Language } from "./language.ts";

/** A variable or a `$(…)` before a slash usually stands for the script's folder or the project's. */
const WORD = /\$?[\w./@-]+/g;

export const shell: Language = {
  files: /\.(?:sh|bash|zsh|bats|mk)$|(?:^|\/)(?:GNUm|[Mm])akefile$/,
  comments: HASH_COMMENTS,
  findLoads: (path, code, project) =>
    captureAll(code, WORD).flatMap((word) => {
      const places = [parentFolder(path), project.cwd, ""].map((base) => joinPath(base, word.replace(/^\$\w+/, "")));
      return word.endsWith(".o") ? findSources(joinPath(parentFolder(path), word), project) : project.pick(places);
    }),
};
