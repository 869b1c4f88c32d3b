import { resolve } from "node:path";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import { type Command, hasFolder, programName, readProgramBytes } from "../../run/command.ts";

const HEAD_BYTES = 32 * 1024;
const NAMES_BYTES = 64 * 1024;
const SCAN_BYTES = 4 * 1024 * 1024;
const RUST_MARK = "/rustc/";
const ELF_64 = "7f454c460201";
/** ELF, Mach-O, universal Mach-O and PE. */
const MAGIC = /^(?:7f454c46|c[ef]faedfe|cafebabe|4d5a)/;
const GO_BUILD_ID = /Go build ID: "|Go\0\0[\w-]+\/[\w-]+/;
/** Interpreters and launchers. They are binaries, but never the program that the user wants to debug. */
const RUNNER =
  /^(?:node(?:js)?|bun|deno|electron|(?:ba|da|z)?sh|env|make|ruby|perl|php|java|dotnet|go|cargo|uv)[\d.]*$/;

/** What kind of compiled program of the user's own the command names by its path, if any. */
export async function detectBinaryKind(command: Command): Promise<"go" | "native" | undefined> {
  const file = resolve(command.cwd, command.argv[0]);
  if (!hasFolder(command.argv[0]) || RUNNER.test(programName(command))) return undefined;
  if (isDependency(file) || /^\/s?bin\//.test(file)) return undefined;
  const head = await readProgramBytes(file, 0, HEAD_BYTES);
  if (!MAGIC.test(head.toString("hex", 0, 4))) return undefined;
  return GO_BUILD_ID.test(head.toString("latin1")) ? "go" : "native";
}

/** Reads the section names of a 64-bit ELF file. False for any other format. */
export async function lacksDebugInfo(file: string): Promise<boolean> {
  const header = await readProgramBytes(file, 0, 64);
  if (header.length < 64 || header.toString("hex", 0, 6) !== ELF_64) return false;
  const [sectionSize, namesIndex] = [header.readUInt16LE(58), header.readUInt16LE(62)];
  const section = await readProgramBytes(file, readOffset(header, 40) + namesIndex * sectionSize, 64);
  if (section.length < 64) return false;
  const names = await readProgramBytes(file, readOffset(section, 24), Math.min(readOffset(section, 32), NAMES_BYTES));
  return !/debug_info|gnu_debuglink/.test(names.toString("latin1"));
}

/** The standard library's paths are in every program that can panic. */
export async function isRust(file: string): Promise<boolean> {
  for (let position = 0; ; position += SCAN_BYTES) {
    const bytes = await readProgramBytes(file, position, SCAN_BYTES + RUST_MARK.length);
    if (bytes.includes(RUST_MARK)) return true;
    if (bytes.length <= SCAN_BYTES) return false;
  }
}

function readOffset(bytes: Buffer, position: number): number {
  return bytes.readUIntLE(position, 6);
}
