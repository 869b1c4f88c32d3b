import { lstat, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseJson, type Schema } from "../../core/json.ts";
import type { VisibleFiles } from "../debug/visible-files.ts";
import { FunctionRecord, PassedRecord, UnitRecord } from "./format.ts";

/** How much of each kind of file is read. The rest of a larger run is left out. */
const MAX_BYTES = { functions: 24_000_000, unit: 32_000_000, passed: 24_000_000 };

/** One of the project's functions. */
export interface Func extends Omit<FunctionRecord, "file"> {
  /** Root-relative. */
  path: string;
  /** It is in a test or a helper of one, or is a script's own statements. */
  isTest: boolean;
}

/** All that the recorders of one run wrote. */
export interface Recording {
  functions: Map<string, Func>;
  /** In the order in which they ended. */
  units: UnitRecord[];
  passed: PassedRecord[];
  isCut: boolean;
}

export async function readRecording(visibleFiles: VisibleFiles, folder: string): Promise<Recording> {
  const names = (await readdir(folder)).filter((name) => /\.jsonl?$/.test(name));
  const files = await Promise.all(names.map(async (name) => ({ name, stats: await lstat(join(folder, name)) })));
  let isCut = false;

  /** `isFirst` picks the files to read before the others. */
  const read = async <T>(
    kind: keyof typeof MAX_BYTES,
    schema: Schema<T>,
    isFirst: (name: string) => boolean = () => false,
  ): Promise<T[]> => {
    const chosen = files
      .filter(({ name, stats }) => name.startsWith(`${kind}-`) && stats.isFile())
      .sort((a, b) => Number(isFirst(b.name)) - Number(isFirst(a.name)) || a.stats.mtimeMs - b.stats.mtimeMs);
    const records: T[][] = [];
    let left = MAX_BYTES[kind];
    for (const { name, stats } of chosen) {
      isCut ||= stats.size > left;
      if (stats.size > left) continue;
      left -= stats.size;
      const lines = (await readFile(join(folder, name), "utf8")).split("\n");
      records.push(lines.flatMap((line) => parseJson(schema, line) ?? []));
    }
    return records.flat();
  };

  const units = (await read("unit", UnitRecord, (name) => !name.endsWith("-0.json"))).sort(
    (a, b) => a.endedAt - b.endedAt,
  );
  const beside = new Set(units.map(({ process }) => `passed-${process}.jsonl`));
  const passed = await read("passed", PassedRecord, (name) => beside.has(name));
  const functions = new Map<string, Func>();
  for (const { file, ...record } of await read("functions", FunctionRecord)) {
    const path = await visibleFiles.find(file);
    if (path) functions.set(record.key, { ...record, path, isTest: !record.key.startsWith("f") });
  }
  return { functions, units, passed, isCut };
}
