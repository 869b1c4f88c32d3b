import { quote } from "../../core/debug/quote.ts";
import type { RecognisedError } from "../../core/errors/recognition.ts";
import { listDiffLines, unifiedDiff } from "../../core/fixes/diff.ts";
import { rebase } from "../../core/fixes/hunks.ts";
import { mentionsMarker } from "../../core/instruments/markers.ts";
import { MAX_DIFF_CHARS, type Proof } from "../../core/protocol/proof.ts";
import { redactCode } from "../../core/redaction/redact.ts";
import { baseName } from "../../core/text/posix-path.ts";
import { printableAsSaved } from "../../core/text/printable.ts";
import { isSecretPath } from "../files/secret-files.ts";
import type { Root } from "../root.ts";
import type { Finding, Pass } from "./cases.ts";
import type { ChangedFile } from "./compare.ts";
import { applyOnly, asText, type Hunk } from "./hunks.ts";
import type { CandidateFix } from "./judge.ts";
import { hashContent } from "./snapshot.ts";

/** With no experiment and no caller's claim, a change larger than this is taken for other work that includes a fix. */
export const LARGE = { files: 10, lines: 200 };
const LOCKFILE = /(?:[-.]lock(?:\.json|\.yaml|b)?|go\.sum)$/;

export interface FixedError {
  error: RecognisedError;
  hunks: Hunk[];
}

/** One proof for each different diff. */
export function buildProofs(
  root: Root,
  { failure, errors, hunks: all, unread }: CandidateFix,
  pass: Pass,
  fixed: FixedError[],
  { controlled }: { controlled: boolean },
): Finding {
  const toKey = ({ hunks }: FixedError): string => hunks.map((hunk) => all.indexOf(hunk)).join();
  const finding: Finding = { proofs: [] };
  for (const [key, { hunks }] of new Map(fixed.map((each) => [toKey(each), each]))) {
    const written = writeDiff(applyOnly(hunks).map(rebaseOnLastCommit), controlled || pass.isClaimed);
    if (typeof written === "string") {
      finding.unlearned ??= written;
      continue;
    }
    const fixes = fixed.filter((each) => toKey(each) === key).map(({ error }) => error.signature);
    // A binary file that the diff mentions is part of the fix, so it is listed as omitted.
    const named = unread.filter((path) => !isSecretPath(path) && written.diff.includes(baseName(path)));
    finding.proofs.push({
      diff: written.diff,
      omitted: [...written.omitted, ...named].slice(0, 10).map((path) => quote(path, 300)),
      // Repeating the work gives the same id, so the proof counts once, and a retracted fix is not stored again.
      id: hashContent(JSON.stringify([root.id, failure.at, fixes, written.diff, controlled])),
      text: failure.text,
      signature: fixes[0],
      fixes,
      files: failure.files,
      command: quote(pass.command, 500),
      commit: pass.tree.commit,
      controlled,
      failedAt: failure.isReproduced ? undefined : failure.at,
      logId: fixes[0] === errors[0].signature ? pass.logId : undefined,
    });
  }
  return finding;
}

/**
 * Rebases a change onto the last commit. Otherwise edits from before the failure would appear as context, and keep the
 * diff from applying in other checkouts.
 */
function rebaseOnLastCommit(file: ChangedFile): ChangedFile {
  const { before, after, committed } = file;
  if (!before || !after || committed === undefined) return file;
  const content = rebase(before.content, after.content, committed);
  if (content === undefined) return file;
  return { ...file, before: { ...before, content: committed }, after: { ...after, content } };
}

/** The diff, or the reason why there is none. A file that does not fit is listed as omitted. Lockfiles are the first to go. */
function writeDiff(files: ChangedFile[], mayBeLarge: boolean): Pick<Proof, "diff" | "omitted"> | string {
  const diffs = files.map((file) => ({ path: file.path, text: diffFile(file), isLock: LOCKFILE.test(file.path) }));
  const own = diffs.filter(({ isLock }) => !isLock);
  let room = MAX_DIFF_CHARS;
  const kept = [...own, ...diffs.filter(({ isLock }) => isLock)].filter(({ text }) => {
    const fits = text !== "" && text.length <= room;
    if (fits) room -= text.length;
    return fits;
  });
  const isLarge =
    own.length > LARGE.files ||
    own.some((file) => !kept.includes(file)) ||
    own.flatMap(({ text }) => listDiffLines(text)).length > LARGE.lines;
  if (kept.length === 0) return "The change is too long to store, or redaction hides all of it.";
  if (isLarge && !mayBeLarge) return "The change is too large to be one fix.";

  // Files with no hunks go last, since git would read such a header as part of the next file's diff.
  const texts = kept.map(({ text }) => text);
  const diff = texts.sort((a, b) => Number(b.includes("\n@@ ")) - Number(a.includes("\n@@ "))).join("");
  if (mentionsMarker(diff)) return "The change holds a debug marker that was edited by hand. debug_cleanup lists them.";
  return { diff, omitted: diffs.filter((file) => !kept.includes(file)).map(({ path }) => path) };
}

/** One file's redacted diff. Empty when it is too long to compute, or when redaction hides the whole change. */
export function diffFile(file: ChangedFile): string {
  const { path, ...texts } = asText(file);
  const [before, after] = [texts.before, texts.after].map((text) => text && redactWhole(text));
  const [oldMode, newMode] = [file.before, file.after].map((it) => it && (it.isExecutable ? "100755" : "100644"));
  const header = `diff --git a/${path} b/${path}\n`;
  // An empty file, such as an `__init__.py`, has no lines to show.
  if (before === undefined && after === "") return `${header}new file mode 100644\nindex 0000000..e69de29\n`;
  const modes = oldMode && newMode && oldMode !== newMode ? `${header}old mode ${oldMode}\nnew mode ${newMode}\n` : "";
  return modes + (unifiedDiff(path, before, after) ?? "");
}

/** Each side is redacted whole, since a hunk could start inside a private key. */
function redactWhole(text: string): string {
  return (text.startsWith("\ufeff") ? "\ufeff" : "") + redactCode(printableAsSaved(text));
}
