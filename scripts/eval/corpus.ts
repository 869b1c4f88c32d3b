import { readdirSync, readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import * as z from "zod";

/** npm scripts and tests both run in the repository's root. */
const FOLDER = "test/fixtures/corpus/";

/** No rule has been tuned on this set. Tuning on it uses it up: move it into the corpus, and make another. */
export const HELD_OUT = "test/fixtures/held-out.jsonl";

/** One `group` is one bug. Groups in one `family` look alike, and need different fixes. */
const Case = z.object({
  id: z.string(),
  group: z.string(),
  family: z.string(),
  language: z.string().optional(),
  variant: z.string().optional(),
  root: z.string(),
  text: z.string(),
  file: z.string().nullable(),
  line: z.number().nullable(),
  /** How many distinct failures a long log holds. */
  failures: z.number().optional(),
});
export type Case = z.infer<typeof Case>;

export function corpusFiles(): string[] {
  return readdirSync(FOLDER)
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => FOLDER + name);
}

export function loadCases(path: string): Case[] {
  return readJsonLines(Case, path);
}

/** A file whose name ends in `.br` is Brotli-compressed. */
export function readJsonLines<Row>(schema: z.ZodType<Row>, path: string): Row[] {
  const bytes = readFileSync(path);
  const lines = (path.endsWith(".br") ? brotliDecompressSync(bytes) : bytes).toString().split("\n");
  return lines.filter((line) => line.trim()).map((line) => schema.parse(JSON.parse(line)));
}
