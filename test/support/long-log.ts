export const LAYOUTS = ["lines", "CRLF", "endless lines"] as const;
export type Layout = (typeof LAYOUTS)[number];

const LINES_IN_A_PIECE = 1_000;

/** The pieces of a build's log, of about that many megabytes, with `cause` in its middle. */
export function* longLog(megabytes: number, cause: string, layout: Layout = "lines"): Generator<string> {
  const lineEnd = { lines: "\n", CRLF: "\r\n", "endless lines": " " }[layout];
  let module = 0;
  const line = (): string => `\x1b[32m✓\x1b[39m built packages/part-${++module}/src/index.js in ${module % 97} ms`;
  function* half(): Generator<string> {
    for (let size = 0; size < (megabytes * 1024 * 1024) / 2; ) {
      const piece = Array.from({ length: LINES_IN_A_PIECE }, line).join(lineEnd) + lineEnd;
      size += Buffer.byteLength(piece);
      yield piece;
    }
  }
  yield* half();
  yield `\n${cause}\n\n`.replaceAll("\n", layout === "CRLF" ? "\r\n" : "\n");
  yield* half();
}
