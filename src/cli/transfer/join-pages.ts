import { createReadStream } from "node:fs";
import { appendFile, mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { DocumentPage } from "../../client/transfer.ts";
import { removeAtExit } from "./output.ts";

/** The pages as one JSON document, a row to a line. Each page has some of every list, so the later lists wait on disk. */
export async function* joinPages(
  pages: AsyncIterable<DocumentPage>,
  onRows: (list: string, count: number) => void,
): AsyncGenerator<string | Buffer> {
  const folder = await mkdtemp(join(tmpdir(), "dejabug-export-"));
  const remove = removeAtExit(folder);
  try {
    let names: string[] | undefined;
    const begun = new Set<string>();
    for await (const { head, lists, repeats_session } of pages) {
      if (!names) {
        names = Object.keys(lists);
        yield `${JSON.stringify(head).slice(0, -1)},\n${JSON.stringify(names[0])}:[`;
      }
      for (const [index, name] of names.entries()) {
        const rows = (lists[name] ?? []).slice(name === "sessions" && repeats_session ? 1 : 0);
        onRows(name, rows.length);
        if (rows.length === 0) continue;
        const text = `${begun.has(name) ? "," : ""}\n${rows.map((row) => JSON.stringify(row)).join(",\n")}`;
        begun.add(name);
        if (index === 0) yield text;
        else await appendFile(join(folder, String(index)), text);
      }
    }
    for (const [index, name] of (names ?? []).entries()) {
      if (index === 0) continue;
      yield `\n],\n${JSON.stringify(name)}:[`;
      if (begun.has(name)) yield* createReadStream(join(folder, String(index)));
    }
    yield "\n]}\n";
  } finally {
    remove();
  }
}
