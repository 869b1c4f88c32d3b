import { gzipSync } from "node:zlib";

const BLOCK = 512;
/** The time that npm gives every file it packs. Some tools take 0 for a missing one. */
const FIXED_TIME = Date.parse("1985-10-26T08:15:00Z") / 1000;
const GZIP_SYSTEM_BYTE = 9;
const UNKNOWN_SYSTEM = 255;

/** Packs `{path: content}` as npm would. The same files give the same bytes, whoever builds them and when. */
export function tarball(files) {
  const entries = Object.keys(files)
    .sort()
    .flatMap((path) => {
      const content = Buffer.from(files[path]);
      return [header(`package/${path}`, content), content, Buffer.alloc(-content.length & (BLOCK - 1))];
    });
  const packed = gzipSync(Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]), { level: 9 });
  packed[GZIP_SYSTEM_BYTE] = UNKNOWN_SYSTEM;
  return packed;
}

/** The ustar header of POSIX.1-1988, for a plain file of root's. */
function header(name, content) {
  if (Buffer.byteLength(name) > 100) throw new Error(`${name} is too long a name for a tar header.`);
  const block = Buffer.alloc(BLOCK);
  const octal = (value, offset, width) => block.write(value.toString(8).padStart(width - 1, "0"), offset);
  block.write(name, 0);
  octal(content.toString("utf8", 0, 2) === "#!" ? 0o755 : 0o644, 100, 8);
  octal(0, 108, 8);
  octal(0, 116, 8);
  octal(content.length, 124, 12);
  octal(FIXED_TIME, 136, 12);
  block.write("0", 156);
  block.write("ustar\u000000", 257);
  // The checksum counts its own field as spaces.
  block.fill(" ", 148, 156);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  octal(checksum, 148, 8);
  return block;
}
