import { readFileSync } from "node:fs";

export interface Case {
  id: string;
  group: string;
  family: string;
  language?: string;
  variant?: string;
  root: string;
  text: string;
  file: string | null;
  line: number | null;
  failures?: number;
}

function load(name: string): Case[] {
  const text = readFileSync(new URL(`../../fixtures/corpus/${name}.jsonl`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The languages that have formats. The rest are left to the fallback, and held to less. */
const PARSED = ["javascript", "typescript", "python"];

export const allCases = load("errors");
export const parsedCases = allCases.filter(({ language = "" }) => PARSED.includes(language));
export const longLogs = load("long-logs");
