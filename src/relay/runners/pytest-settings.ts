import { dirname, join } from "node:path";
import { findUpwards, namesFile, pathBelow, readSmallFile } from "./paths.ts";

const SETTINGS_FILES = ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"',[\]])+/g;
const IGNORE_LIST = /\bcollect_ignore\w* *(?:\+?= *\[[^\]]*\]|\.\w+\([^)]*\))/g;

/** The words of one of pytest's settings, from INI or TOML, and the folder of the file that holds them. */
export function readSetting(cwd: string, name: string): { folder?: string; words: string[] } {
  const [nearest] = SETTINGS_FILES.flatMap((file) => findUpwards(cwd, file) ?? [])
    .map((file) => ({ file, text: /^\[(?:tool[.:])?pytest[\s\S]*/m.exec(readSmallFile(file))?.[0] }))
    .filter(({ text }) => text)
    .toSorted((a, b) => dirname(b.file).length - dirname(a.file).length);
  if (!nearest?.text) return { words: [] };
  const setting = new RegExp(String.raw`^${name} *= *(\[[^\]]*\]|"""[^]*?"""|.*(?:\n[ \t]+\S.*)*)`, "m");
  const value = setting.exec(nearest.text)?.[1]?.replace(/(?:^|\s)#.*/g, "") ?? "";
  const line = nearest.file.endsWith(".toml")
    ? value.replace(/^("""|["'])(.*)\1\s*$/s, "$2").replaceAll('\\"', '"')
    : value;
  return { folder: dirname(nearest.file), words: line.match(WORD)?.map(unquote) ?? [] };
}

/** Whether the project's settings keep pytest from collecting this file. It would still run if it were named. */
export function isLeftOutOfSearch(cwd: string, file: string): boolean {
  const skippedFolders = readSetting(cwd, "norecursedirs").words;
  for (let folder = dirname(file); pathBelow(dirname(cwd), ".", folder); folder = dirname(folder)) {
    const lists = readSmallFile(join(folder, "conftest.py")).match(IGNORE_LIST)?.join(" ") ?? "";
    const ignored = lists.match(/"[^"]*"|'[^']*'/g)?.map(unquote) ?? [];
    if ([...ignored, ...skippedFolders].some((pattern) => isIgnoredBy(folder, pattern, file))) return true;
  }
  return false;
}

/** In pytest's patterns `*` also matches slashes. It becomes `***`, since `**` before a slash means whole folders. */
export function isIgnoredBy(cwd: string, pattern: string, file: string): boolean {
  const glob = pattern.replace(/\*+/g, "***").replace(/\/$/, "");
  return namesFile(cwd, glob, file) || namesFile(cwd, `${glob}/**`, file);
}

function unquote(word: string): string {
  return word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");
}
