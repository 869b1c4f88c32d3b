import type { RemoteMemory } from "../../client/memory.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { Failure, toResult } from "../../core/failure.ts";
import { fitToCheckout } from "../../core/memory/fit.ts";
import { findFixes } from "../../relay/proof/find-fix.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { readLog } from "../input/text.ts";
import { describeMemory } from "../memory-prose.ts";
import { openRemoteMemory } from "../run/ask-memory.ts";
import { catchUp } from "../run/catch-up.ts";
import { type Format, oneLine, print } from "../terminal.ts";

type Options = Format & { root?: string; project?: string; fix?: string };

export async function show(options: Options): Promise<void> {
  const root = await openRoot(options.root || undefined);
  const known = await (await openMemory(root)).lookUp(await readErrorFromStdin("Pipe the error's text in"));
  const answer = fitToCheckout(known, await findFixes(root, known));
  const history = (answer.earlier_fixes ?? []).map(({ ended, author, text }) =>
    oneLine(`Earlier, ${ended}, by ${author}: ${text}`),
  );
  print(options, answer, [...describeMemory(answer), ...history, oneLine(`Signature: ${answer.signature}`)].join("\n"));
}

export async function withdraw(how: "retract" | "forget", signatures: string[], options: Options): Promise<void> {
  const fixes = options.fix?.split(",");
  if (fixes && (fixes.length !== Math.max(signatures.length, 1) || !fixes.every((fix) => /^\d{1,16}$/.test(fix)))) {
    const usage = "--fix takes the number that was printed when the fix was learned, for each error.";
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
    const result = await toResult(() => memory.withdraw(how, { ...error, project: options.project, fix }));
    if (!result.ok) {
      failure ??= new Failure(result.error.code, result.error.message);
      continue;
    }
    const was = result.value;
    const retracted = `Retracted the fix by ${was.fix?.author}, which stays as history, for`;
    const done = how === "retract" ? retracted : "Forgot all that was stored about";
    const left = how === "retract" && was.other_fixes ? ["Its other fixes are still offered."] : [];
    print(options, was, [oneLine(`${done} this error of ${was.project}: ${was.headline}`), ...left].join("\n"));
  }
  if (failure) throw failure;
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
