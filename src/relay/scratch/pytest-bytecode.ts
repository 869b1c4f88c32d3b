import { basename, dirname, join } from "node:path";
import type { Relocation } from "./relocation.ts";

const NAME = /^(.+)\.[^.]+-pytest-.+\.py[co]$/;
/** Types of string in Python's marshal.c. A short one's length takes one byte, and any other's four. */
const [SHORT_TYPES, LONG_TYPES, UNICODE] = ["zZ", "aAut", 0x75];
const IS_REFERENCED = 0x80;

export function isPytestBytecode(path: string): boolean {
  return NAME.test(basename(path));
}

/**
 * Python corrects the file name in bytecode that has moved. pytest does not, and would show the real tree's lines.
 * Gives undefined when the name is not where it should be.
 */
export function movePytestBytecode(path: string, content: Buffer, relocation: Relocation): Buffer | undefined {
  const source = join(dirname(path), "..", basename(path).replace(NAME, "$1.py"));
  const [real, moved] = [Buffer.from(source), Buffer.from(relocation.movePath(source))];
  const at = content.indexOf(real);
  if (at < 5 || content.includes(real, at + 1)) return undefined;

  const hasType = (offset: number, types: string): boolean =>
    types.includes(String.fromCharCode(content.readUInt8(offset) & ~IS_REFERENCED));
  const isShort = content.readUInt8(at - 1) === real.length && hasType(at - 2, SHORT_TYPES);
  if (!isShort && !(content.readUInt32LE(at - 4) === real.length && hasType(at - 5, LONG_TYPES))) return undefined;

  const start = at - (isShort ? 2 : 5);
  const header = Buffer.alloc(5, UNICODE | (content.readUInt8(start) & IS_REFERENCED));
  header.writeUInt32LE(moved.length, 1);
  return Buffer.concat([content.subarray(0, start), header, moved, content.subarray(at + real.length)]);
}
