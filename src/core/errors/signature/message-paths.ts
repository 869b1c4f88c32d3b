import { baseName, parentFolder, toPlainPath } from "../paths/plain-path.ts";
import { toStableName } from "./bundles.ts";

const ROOT = /(?:(?:file|unix):\/\/\/?)?(?:[A-Za-z]:[\\/]|~?\/(?![/\s]))/.source;
const WORD = /[^\s\\/'"`:,;()<>]/.source;
/** A folder's name may have spaces, if it does not end as a file's name does and the path goes on after it. */
const FOLDER = String.raw`${WORD}+(?:(?<!\.\w{1,5})(?: (?!(?:to|in|from|at|and|or|is|by|with|for) )(?:${WORD}+|\(\w+\))){1,3})?[\\/]{1,2}`;
/** Between quotes, a path's last name can have spaces too. */
const QUOTED_PATH = `(?<=')${ROOT}[^'":,]{1,300}(?=')`;
const ABSOLUTE_PATH = new RegExp(
  String.raw`${QUOTED_PATH}|(?<![^\s'"\x60(=[,])${ROOT}\\?(?:${FOLDER}){0,40}${WORD}*`,
  "g",
);

/** Where checkouts and scratch files live. Other absolute paths, like `/api/users` or `/etc/hosts`, mean the same everywhere. */
const MACHINE_SPECIFIC =
  /^(?:[A-Za-z]:|~|\/(?:home|Users|root|tmp|private|var|opt|srv|mnt|data|app|src|code|usr|builds?|work|workspaces?|github|__w|Volumes))(?:\/|$)/;
const TEMPORARY_FOLDER = /(?:\/te?mp|\/var\/folders\/.*\/T)$/i;
const EXTENSION = /\.[a-z][a-z\d]{0,9}$/;
const GENERATED_NAME = /^tmp|[-_.](?:[A-Za-z\d]{6}|\w{8})(?:\.|$)|\d/;

/** Cuts each absolute path down to the part that is the same in every checkout. `files` are those the trace names. */
export function maskPaths(line: string, files: readonly string[]): string {
  return line.replace(ABSOLUTE_PATH, (spelling) => {
    const stop = spelling.endsWith(".") ? "." : "";
    return toPortablePath(toPlainPath(spelling).replace(/[./]$/, ""), files) + stop;
  });
}

function toPortablePath(path: string, files: readonly string[]): string {
  const name = baseName(path);
  const extension = EXTENSION.exec(name)?.[0] ?? "";
  if (TEMPORARY_FOLDER.test(parentFolder(path)) && GENERATED_NAME.test(name)) return `<temporary>${extension}`;
  if (files.some((file) => file.startsWith(`${path}/`))) return "<folder>";
  if (extension) return toStableName(path);
  const top = path.slice(0, path.indexOf("/", 1) + 1);
  const isNearTheCode = top !== "" && files.some((file) => file.startsWith(top));
  if (!isNearTheCode && !MACHINE_SPECIFIC.test(path)) return path;
  // With no frames to compare it with, a bare folder may well be the checkout itself.
  return files.length > 0 ? name : "<folder>";
}
