import { stat } from "node:fs/promises";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { applyChanges } from "../../core/fixes/apply.ts";
import { type Change, type Edit, MAX_EDIT_CHARS } from "../../core/fixes/change.ts";
import { unifiedDiff } from "../../core/fixes/diff.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import { decodeText } from "../../core/text/decode.ts";
import { readGranted } from "../files/read-grant.ts";
import { toShareableText } from "../files/text-file.ts";
import type { Root } from "../root.ts";

const BOM = "\ufeff";

export interface EditedFile {
  path: string;
  /** The file as it is saved. */
  bytes: Uint8Array;
  isExecutable: boolean;
  before: string;
  after: string;
  /** With the file's own line ends. */
  edits: Edit[];
  /** Absent where it is very long, or would show redacted text and so not apply. */
  diff: string | undefined;
}

export function editAllInMemory(root: Root, changes: Change[]): Promise<EditedFile[]> {
  const paths = [...new Set(changes.map(({ file }) => file))];
  const changesTo = (path: string): Change[] => changes.filter(({ file }) => file === path);
  return Promise.all(paths.map((path) => editInMemory(root, path, changesTo(path))));
}

/** Edits a copy of the file as it may be read. Matching against the real text would let a caller guess at its secrets. */
async function editInMemory(root: Root, asked: string, changes: Change[]): Promise<EditedFile> {
  const { path, bytes } = await readGranted(root, asked);
  const real = decodeText(bytes);
  const before = toShareableText(real, asked);
  const { after, edits } = applyChanges(
    before,
    changes.map((change) => ({ ...change, file: path })),
  );

  const isCrlf = real.split("\r\n").length * 2 > real.split("\n").length + 1;
  const asSaved = (text: string): string => (isCrlf ? text.replaceAll("\n", "\r\n") : text);
  const saved = edits.map((edit) => ({
    ...edit,
    old_string: asSaved(edit.old_string),
    new_string: asSaved(edit.new_string),
  }));
  if (saved.some(({ old_string }) => old_string.includes(REDACTED) || !real.includes(old_string))) {
    throw new Failure(
      "refused",
      `The edit does not apply: those lines of ${path} hold a credential or a hidden character.`,
    );
  }

  const mark = bytes[0] === 0xef && bytes[1] === 0xbb ? BOM : "";
  const diffs = [3, 1].map((context) => unifiedDiff(path, mark + asSaved(before), mark + asSaved(after), { context }));
  return {
    path,
    bytes,
    isExecutable: ((await stat(join(root.path, path))).mode & 0o100) !== 0,
    before,
    after,
    edits: saved,
    diff: diffs.find((diff) => diff && diff.length <= 2 * MAX_EDIT_CHARS && !diff.includes(REDACTED)),
  };
}
