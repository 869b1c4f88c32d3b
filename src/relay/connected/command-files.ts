import { toPlainPath } from "../../core/errors/paths/plain-path.ts";
import { baseName, listFolderAndParents } from "../../core/text/posix-path.ts";
import type { Command } from "../run/command.ts";
import { listGoPackage } from "./languages/go.ts";
import { findLanguage } from "./languages/index.ts";
import { findModule, readPackage, resolvePath } from "./languages/javascript.ts";
import { resolveModule } from "./languages/python.ts";
import { findSources, listCandidatePaths } from "./named-files.ts";
import { joinPath, type ProjectIndex } from "./project.ts";

const RUNS_SCRIPTS = /^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|--run)$/;
const WORD = /[^\s"'=;&|()<>]+/g;
const PRELOADS = /^(?:-r|--require|--import|--loader)$/;
const MAX_LINES = 20;

/** What a program runs when its arguments name no file. */
const DEFAULT_FILES: Record<string, string[]> = {
  make: ["GNUmakefile", "makefile", "Makefile"],
  cargo: ["src/main.rs", "src/lib.rs"],
};

export interface ScriptLine {
  words: string[];
  /** The folder that it runs in. */
  folder: string;
  /** Its name in that folder's package.json. */
  script?: string;
}

/** The command, and the package.json scripts that it runs. */
export async function expandCommand({ argv }: Command, project: ProjectIndex): Promise<ScriptLine[]> {
  const lines: ScriptLine[] = [{ words: argv.flatMap(splitArgument), folder: project.cwd }];
  const folder = listFolderAndParents(project.cwd).find((above) => project.has(joinPath(above, "package.json"))) ?? "";
  const scripts = (await readPackage(project, folder)).flatMap((manifest) => Object.entries(manifest.scripts));
  const left = new Set(scripts);
  for (const { words } of lines) {
    if (lines.length > MAX_LINES || !words.some((word) => RUNS_SCRIPTS.test(baseName(word)))) continue;
    const asked = new Set(words.flatMap((word) => [word, `pre${word}`, `post${word}`]));
    for (const entry of left) {
      const [script, text] = entry;
      if (asked.has(script) && left.delete(entry)) lines.push({ words: splitLine(text), folder, script });
    }
  }
  return lines;
}

/** The code that these lines start. */
export async function findScripts(lines: ScriptLine[], project: ProjectIndex): Promise<string[]> {
  const found = lines.flatMap(({ words, folder }) =>
    words.map(async (word, at) => {
      const previous = words[at - 1] ?? "";
      const places = listCandidatePaths(toPlainPath(word).replace(/::.*/, ""), project, [folder]);
      const [place = folder] = places;
      if (previous === "-m") return resolveModule(`${word}.__main__`, folder, project);
      if (words[0] === "go" && word.startsWith(".")) return listGoPackage(place.replace(/\/?\.{3}$/, ""), project);
      if (previous === "node" && !/\.\w+$|^-/.test(word)) return resolvePath(place, project);
      const defaults = Object.hasOwn(DEFAULT_FILES, word) ? DEFAULT_FILES[word] : undefined;
      const files = project.pick(defaults?.map((name) => joinPath(folder, name)) ?? places);
      // A script with no extension counts only as the first word of the line.
      return files.length > 0 ? files.filter((path) => at === 0 || findLanguage(path)) : findSources(place, project);
    }),
  );
  return (await Promise.all(found)).flat();
}

/** What these lines load whichever code fails: the data that they are given, and modules such as `--import`'s. */
export function findInputs(lines: ScriptLine[], project: ProjectIndex): string[] {
  return lines.flatMap(({ words, folder }) =>
    words.flatMap((word, at) => {
      const places = listCandidatePaths(toPlainPath(word), project, [folder]);
      if (PRELOADS.test(words[at - 1] ?? "")) return places.slice(0, 1).flatMap((place) => findModule(place, project));
      return word.includes(".") ? project.pick(places).filter((path) => !findLanguage(path)) : [];
    }),
  );
}

/** An argument with spaces may be one path or a line for `sh -c`, so it is read both ways. */
function splitArgument(argument: string): string[] {
  const words = splitLine(argument);
  return words.length > 1 ? [argument, ...words] : words;
}

function splitLine(line: string): string[] {
  return line.match(WORD) ?? [];
}
