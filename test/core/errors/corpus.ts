import { basename } from "node:path";
import { corpusFiles, loadCases } from "../../../scripts/eval/corpus.ts";

export const sets = Object.fromEntries(corpusFiles().map((path) => [basename(path, ".jsonl"), loadCases(path)]));
export const allCases = Object.values(sets).flat();

/** Each bug once, as its tool printed it. */
export const plainCases = allCases.filter(({ variant }) => variant === "base");
