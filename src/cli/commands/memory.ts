import type { Change, ChangedError, RemoteMemory } from "../../client/memory.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { Failure, toResult } from "../../core/failure.ts";
import { fitToCheckout } from "../../core/memory/fit.ts";
import { describeRestoring } from "../../core/memory/retracting.ts";
import { findFixes } from "../../relay/proof/find-fix.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { readLog } from "../input/text.ts";
import { describeEarlierFixes, describeMemory } from "../memory-prose.ts";
import { openRemoteMemory } from "../run/ask-memory.ts";
import { catchUp } from "../run/catch-up.ts";
import { type Format, oneLine, print } from "../terminal.ts";

type Options = Format & { root?: string; project?: string; fix?: string };

/** A time, which an import may have put between two milliseconds. */
const FIX_NUMBER = /^\d{1,16}(?:\.\d{1,20})?$/;

export async function show(options: Options): Promise<void> {
  const root = await openRoot(options.root || undefined);
  const memory = await openMemory(root);
  const known = await memory.lookUp(await readErrorFromStdin("Pipe the error's text in"), { withRetracted: true });
  const answer = fitToCheckout(known, await findFixes(root, known));
  const lines = [...describeMemory(answer), ...describeEarlierFixes(answer), oneLine(`Signature: ${answer.signature}`)];
  print(options, answer, lines.join("\n"));
}

export async function change(how: Change, signatures: string[], options: Options): Promise<void> {
  const fixes = options.fix?.split(",");
  if (fixes && (fixes.length !== Math.max(signatures.length, 1) || !fixes.every((fix) => FIX_NUMBER.test(fix)))) {
    const usage = "--fix takes the number that was printed when the fix was learned or retracted, for each error.";
    throw new Failure("invalid_argument", usage);
  }
  const memory = await openMemory(await openRoot(options.root || undefined));
  const errors =
    signatures.length > 0
      ? signatures.map((signature) => ({ signature }))
      : [{ text: await readErrorFromStdin("Give the error's signature, or pipe its text in") }];
  let failure: Failure | undefined;
  for (const [index, error] of errors.entries()) {
    const fix = fixes && Number(fixes[index]);
    // If one error is already gone, the others are still processed.
    const result = await toResult(() => memory.change(how, { ...error, project: options.project, fix }));
    if (result.ok) print(options, result.value, describeChange(how, result.value, options).map(oneLine).join("\n"));
    else failure ??= new Failure(result.error.code, result.error.message);
  }
  if (failure) throw failure;
}

function describeChange(how: Change, changed: ChangedError, options: Options): string[] {
  const { project, headline, signature, state, fix, fix_number, other_fixes } = changed;
  const error = `this error of ${project}: ${headline}`;
  if (how === "forget") return [`Forgot all that was stored about ${error}`];
  if (how === "restore") return [`Restored the fix by ${fix?.author}, ${state} as it was before, for ${error}`];
  return [
    `Retracted the fix by ${fix?.author}, which stays as history, for ${error}`,
    other_fixes ? "Its other fixes stay." : [],
    fix_number === undefined ? [] : describeRestoring(signature, fix_number, options.project),
  ].flat();
}

/** A fix that is still queued is sent first, so that it can be shown or retracted. */
async function openMemory(root: Root): Promise<RemoteMemory> {
  const memory = await openRemoteMemory(root);
  const tell = (lines: string[]): void => {
    for (const line of lines) console.error(oneLine(line));
  };
  await catchUp(root, (work) => work(memory), tell);
  return memory;
}

/** Redacted here, so that no credential leaves the machine. */
async function readErrorFromStdin(advice: string): Promise<string> {
  const text = process.stdin.isTTY ? "" : recognise(await readLog(process.stdin)).redacted;
  if (text.trim() !== "") return text;
  throw new Failure("invalid_argument", `${advice}, as in: npm test 2>&1 | dejabug memory show`);
}
