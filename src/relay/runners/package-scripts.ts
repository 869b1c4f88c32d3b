import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../../core/json.ts";
import { listFiles } from "../files/list-files.ts";
import { type Root, relativeInside } from "../root.ts";
import { findUpwards, readSmallFile } from "./paths.ts";

/** What a package manager was asked to run. */
interface ScriptCall {
  /** Undefined when `args` is a program and its arguments, as after `pnpm exec`. */
  script: string | undefined;
  args: string[];
  cwd: string;
  /** How many of `args` are in the part that is passed on untouched. Undefined when npm has been given no `--`. */
  separatedCount: number | undefined;
  /** There is a script such as `posttest`, which may check the coverage of the whole suite. */
  hasPostScript: boolean;
  /** The package manager may act on added words itself: `pnpm install` installs, even if a script has that name. */
  mayKeepArguments: boolean;
}

const Manifest = z.object({ name: z.optional(z.string()), scripts: z.optional(z.record(z.string(), z.string())) });
const QUIET = /^(?:-s|--silent|--if-present)$/;
/** Script names that are not commands of pnpm or yarn, and so need no `run`. */
const SCRIPT_NAME = /^test|:|^(?:vitest|jest|mocha|tape|unit|e2e|spec)$/;
const PLACE = /^(?:--workspace|--filter|-F|--prefix|-C|--dir|--cwd|workspace)$/;

/** Parses a call of npm, pnpm or yarn. Undefined for another program, or an unknown option such as `--workspaces`. */
export async function findScript(root: Root, argv: string[], from: string): Promise<ScriptCall | undefined> {
  const [manager = "", ...rest] = argv;
  if (!["npm", "pnpm", "yarn"].includes(manager)) return undefined;
  const isNpm = manager === "npm";
  const words: string[] = [];
  const places: string[] = [];
  // npm reads its own options up to `--`, and the others up to the script's name.
  const isOwn = (): boolean => (isNpm ? rest[0] !== "--" : words.every((word) => /^(?:run|exec)$/.test(word)));
  while (rest.length > 0 && isOwn()) {
    const word = rest.shift() ?? "";
    const [flag = "", value] = word.split("=");
    if (PLACE.test(flag) || (isNpm && flag === "-w")) places.push(value ?? rest.shift() ?? "");
    else if (!word.startsWith("-")) words.push(word);
    else if (!QUIET.test(word)) return undefined;
  }
  const [place, another] = places;
  const cwd = place === undefined ? from : await findPackage(root, from, place);
  if (!cwd || another !== undefined) return undefined;

  const hasSeparator = rest[0] === "--" && manager !== "pnpm";
  const passed = hasSeparator ? rest.slice(1) : rest;
  const [verb = ""] = words;
  if (isNpm && !/^(?:run|run-script|test|t)$/.test(verb)) return undefined;
  const [name = "", ...bare] = /^(?:run|run-script|exec)$/.test(verb) ? words.slice(1) : words;
  const manifest = findUpwards(cwd, "package.json", root.path);
  const scripts = new Map(Object.entries((manifest && readManifest(manifest)?.scripts) || {}));
  const scriptName = verb === "t" ? "test" : name;
  const script = verb === "exec" ? undefined : scripts.get(scriptName);
  const hasPostScript = scripts.has(`post${scriptName}`);
  const separatedCount = isNpm && !hasSeparator ? undefined : passed.length;
  const isNamedAsScript = name !== "" && (isNpm || verb === "run" || SCRIPT_NAME.test(name));
  const mayKeepArguments = script ? !isNamedAsScript : manager === "yarn" && verb === "exec";
  const call = { separatedCount, hasPostScript, mayKeepArguments };
  if (manifest && script) return { ...call, script, args: [...bare, ...passed], cwd: dirname(manifest) };
  return isNpm ? undefined : { ...call, script: undefined, args: [name, ...passed], cwd };
}

/** The folder of a workspace package, given that folder or the package's name. */
async function findPackage(root: Root, from: string, place: string): Promise<string | undefined> {
  const manifests = (await listFiles(root)).filter((file) => basename(file) === "package.json");
  const named = manifests.map((file) => join(root.path, file)).filter((file) => readManifest(file)?.name === place);
  const folders = new Set([...named.map((file) => dirname(file)), resolve(from, place)]);
  const [folder, another] = [...folders].filter((each) => existsSync(join(each, "package.json")));
  return folder && !another && relativeInside(root.path, folder) !== undefined ? folder : undefined;
}

function readManifest(file: string): z.infer<typeof Manifest> | undefined {
  return parseJson(Manifest, readSmallFile(file));
}
