// Tests replace members of `fs`, so these are taken before any test runs. A failure to write never reaches the program.

import fs from "node:fs";
import { pid } from "node:process";
import { threadId } from "node:worker_threads";

const { closeSync, openSync, readFileSync, renameSync, writeSync } = fs;

export const THREAD = `${pid}-${threadId}`;

export function readText(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/** Whole or not at all, since the process can be killed at any moment. */
export function replaceFile(file: string, text: string): void {
  const partial = `${file}.${THREAD}.partial`;
  try {
    write(partial, "w", text);
    renameSync(partial, file);
  } catch {
    // The folder is gone or the disk is full. The answer says that nothing was recorded.
  }
}

export function appendLine(file: string, line: string): void {
  try {
    write(file, "a", `${line}\n`);
  } catch {
    // As above.
  }
}

function write(file: string, flags: string, text: string): void {
  const descriptor = openSync(file, flags, 0o600);
  try {
    writeSync(descriptor, text);
  } finally {
    closeSync(descriptor);
  }
}
