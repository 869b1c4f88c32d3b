import { Duplex, PassThrough, Readable } from "node:stream";
import * as zlib from "node:zlib";

const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, BROTLI_PARAM_QUALITY } = zlib.constants;
/** Browsers forgive a body that is empty or lacks its trailer. */
const FORGIVING = { finishFlush: Z_SYNC_FLUSH };

export interface ContentEncoding {
  decoder(): Duplex;
  /** It flushes each chunk, so a streamed page stays streamed. */
  encoder(): Duplex;
}

const ENCODINGS = new Map<string, ContentEncoding>(
  Object.entries({
    identity: { decoder: () => new PassThrough(), encoder: () => new PassThrough() },
    gzip: { decoder: () => zlib.createGunzip(FORGIVING), encoder: () => zlib.createGzip({ flush: Z_SYNC_FLUSH }) },
    deflate: { decoder: createInflater, encoder: () => zlib.createDeflate({ flush: Z_SYNC_FLUSH }) },
    br: {
      decoder: () => zlib.createBrotliDecompress({ finishFlush: BROTLI_OPERATION_FLUSH }),
      encoder: () =>
        zlib.createBrotliCompress({ flush: BROTLI_OPERATION_FLUSH, params: { [BROTLI_PARAM_QUALITY]: 4 } }),
    },
  }),
);

export function findEncoding(name = "identity"): ContentEncoding | undefined {
  return ENCODINGS.get(name.trim().toLowerCase());
}

/** Removes from an Accept-Encoding what we cannot decode, such as zstd. */
export function readableEncodings(accepted = ""): string {
  const kept = accepted.split(",").filter((each) => findEncoding(each.replace(/;.*/, "")));
  return kept.join(",").trim() || "identity";
}

/** Some servers leave off zlib's header (RFC 9110, 8.4.1.2), and the first byte tells. */
function createInflater(): Duplex {
  return Duplex.from(async function* (source: AsyncIterable<Buffer>) {
    const chunks = source[Symbol.asyncIterator]();
    const first = await chunks.next();
    if (first.done) return;
    const inflate = (first.value.readUInt8(0) & 0x0f) === 8 ? zlib.createInflate : zlib.createInflateRaw;
    const inflating = inflate(FORGIVING);
    inflating.write(first.value);
    yield* Readable.from({ [Symbol.asyncIterator]: () => chunks }).compose(inflating);
  });
}
