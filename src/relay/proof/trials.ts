import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { recognise } from "../../core/errors/recognise.ts";
import { Failure } from "../../core/failure.ts";
import type { Edit } from "../../core/fixes/change.ts";
import { findError, keyOf } from "../../core/memory/error-key.ts";
import type { Trials, Verification } from "../../core/protocol/proof.ts";
import { decodeText, utf16Order } from "../../core/text/decode.ts";
import { type EditedFile, editAllInMemory } from "../fixes/edited-file.ts";
import type { ScratchCopy } from "../scratch/scratch-copy.ts";
import { doubtAbout } from "./doubt.ts";
import { asDebugged, type Patience } from "./execute.ts";
import { cannotRunFromCopy, runInCopy } from "./in-copy.ts";
import { outcomeOf, verdictOnFailure } from "./outcome.ts";
import type { Claim } from "./verify.ts";
import { errorsOf, Watch } from "./watch.ts";

/** Runs each fix in a copy of its own, after one with no edit has shown that a copy fails as the real tree does. */
export async function tryFixes(claim: Claim, fixes: Edit[][], patience: Patience): Promise<Trials> {
  const { root } = claim;
  const edited = await Promise.all(fixes.map((edits) => editAllInMemory(root, edits)));
  const watch = new Watch(root, claim.command);
  const command = await asDebugged(root, claim.command);
  const [watched] = (await watch.read()).failures;

  try {
    const control = await runInCopy(root, command, patience);
    if (control.exitCode === 0)
      return {
        obstacle: "The command passes in a copy without any edit, so there is no failure to try one against.",
        trials: [],
      };
    const { errors, redacted: text } = recognise(control.output.whole);
    const expected = [claim.error, watched && keyOf(errorsOf(watched)[0])].filter((each) => each !== undefined);
    const error = expected.find((each) => findError(errors, each));
    if (control.wasStopped || (expected.length > 0 && !error)) {
      throw cannotRunFromCopy(
        control.wasStopped
          ? "it did not end in time there."
          : `with no edit it fails there in another way (${errors[0].headline}).`,
      );
    }

    const trials: Verification[] = [];
    for (const files of edited) {
      const execution = await runInCopy(root, command, patience, { apply: (copy) => apply(files, copy) });
      const doubt = doubtAbout({ texts: files.map((file) => ({ ...file, changesMode: false })), unread: [] }, { text });
      trials.push(
        verdictOnFailure(execution, error ?? keyOf(errors[0])) ?? {
          ...outcomeOf(execution, true),
          verdict: doubt ? "unproven" : "verified",
          reason: doubt?.reason ?? "In a scratch copy, the command fails without these edits and passes with them.",
        },
      );
    }
    return { trials };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { obstacle: error.message, trials: [] };
  }
}

/** To the file's real text and in its own encoding, since the text that was checked is redacted. */
async function apply(files: EditedFile[], copy: ScratchCopy): Promise<void> {
  for (const { path, edits } of files) {
    const bytes = await readFile(join(copy.path, path));
    const order = utf16Order(bytes);
    const isUtf8 = !order && !bytes.toString().includes("\ufffd");
    const before = isUtf8 ? bytes.toString() : decodeText(bytes);
    const after = edits.reduce(
      (text, { old_string, new_string }) => text.replace(old_string, () => new_string),
      before,
    );
    const wide = Buffer.from(`\ufeff${after}`, "utf16le");
    await copy.write(
      path,
      order ? (order === "utf-16be" ? wide.swap16() : wide) : Buffer.from(after, isUtf8 ? "utf8" : "latin1"),
    );
  }
}
