import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText, StreamDecoder } from "../../../src/core/text/decode.ts";
import { savedText } from "../../../src/relay/files/saved-text.ts";

const TEXT = 'price = "5 €" # “café”\n';
const WINDOWS_1252 = Buffer.from('price = "5 \x80" # \x93caf\xe9\x94\n', "latin1");

function decodeChunks(...chunks: Uint8Array[]): string {
  const decoder = new StreamDecoder();
  return chunks.map((chunk) => decoder.write(chunk)).join("") + decoder.end();
}

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a BOM", Buffer.from(`\ufeff${TEXT}`)],
  ["UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["big-endian UTF-16 with no BOM", Buffer.from(TEXT, "utf16le").swap16()],
  ["Windows-1252", WINDOWS_1252],
])("%s reads the same whole, in chunks and for editing", (_, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
  expect(savedText(bytes).text).toBe(TEXT);
  for (let at = 4; at < bytes.length; at++) expect(decodeChunks(bytes.subarray(0, at), bytes.subarray(at))).toBe(TEXT);
});

test("UTF-8 stays UTF-8 with a damaged character or a real U+FFFD", () => {
  expect(decodeText(Buffer.concat([Buffer.from("café "), Buffer.of(0xff)]))).toBe("café \ufffd");
  expect(decodeText(Buffer.from("bad \ufffd"))).toBe("bad \ufffd");
});

test("a stray byte in a log does not garble later lines", () => {
  expect(decodeChunks(Buffer.from("a \xff\n", "latin1"), Buffer.from("b\n"), Buffer.from("✓\n"))).toBe("a ÿ\nb\n✓\n");
});

test("any bytes are written back unchanged", () => {
  const pairs = fc.uint16Array().map((units) => Buffer.from(units.buffer));
  fc.assert(
    fc.property(fc.constantFrom("", "\xff\xfe", "\xfe\xff", "\xef\xbb\xbf "), pairs, (mark, rest) => {
      const bytes = Buffer.concat([Buffer.from(mark, "latin1"), rest]);
      const { text, encode } = savedText(bytes);
      expect(encode(text)).toEqual(bytes);
    }),
  );
});

test("a Windows-1252 file takes a euro sign, and refuses what it cannot hold", () => {
  const { encode } = savedText(WINDOWS_1252);
  expect(encode("€")).toEqual(Buffer.of(0x80));
  expect(() => encode("✓")).toThrow("Save it as UTF-8");
});
