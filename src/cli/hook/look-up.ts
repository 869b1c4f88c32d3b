import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { LookedUp } from "../../client/memory.ts";
import { redactAndClip } from "../../core/errors/log/clip.ts";
import { Failure } from "../../core/failure.ts";
import { fitToCheckout, listPatches } from "../../core/memory/fit.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import { decodeText } from "../../core/text/decode.ts";
import { splitLines } from "../../core/text/lines.ts";
import { printable } from "../../core/text/printable.ts";
import { MAX_FILE_BYTES } from "../../relay/files/read-grant.ts";
import { isSecretPath } from "../../relay/files/secret-files.ts";
import { type TextFile, toShareableText } from "../../relay/files/text-file.ts";
import { findFixes } from "../../relay/proof/find-fix.ts";
import { type Root, relativeInside, tryRealPath } from "../../relay/root.ts";
import { type AskMemory, createAsk, openRemoteMemory } from "../run/ask-memory.ts";
import { describeRepositoryCached } from "./repository-cache.ts";

/** Fails at once when there is no key, before anything is noted. */
export async function connectToMemory(root: Root): Promise<AskMemory> {
  const memory = await openRemoteMemory(root, describeRepositoryCached);
  return createAsk(async () => memory);
}

/** Sends the redacted output and nothing else. Recognising it is left to the gateway, which has that code loaded. */
export async function lookUp(root: Root, output: string): Promise<LookedUp> {
  const ask = await connectToMemory(root);
  return ask(async (memory) => {
    const known = await memory.lookUp(redactAndClip(printable(output)).redacted);
    const isMasked = listPatches(known).some((patch) => patch.includes(REDACTED));
    const found = findFixes(root, known, (_, path) => readForComparing(root, path, isMasked));
    // The fix is still shown if a file cannot be opened.
    return fitToCheckout(known, await found.catch(() => []));
  });
}

/**
 * Cheaper than `readGranted`, as it does not ask git what is ignored. That is safe: the text is only compared, never
 * sent or shown.
 */
async function readForComparing(root: Root, path: string, isMasked: boolean): Promise<TextFile> {
  const refusal = new Failure("refused", `${path} is not for comparing.`);
  const written = resolve(root.path, path);
  const real = tryRealPath(written);
  const inner = relativeInside(root.path, real ?? written);
  if (inner === undefined || isSecretPath(inner)) throw refusal;
  if (!real) throw new Failure("not_found", `${path} does not exist.`);
  const stats = statSync(real);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw refusal;
  const text = decodeText(readFileSync(real));
  return { path, lines: splitLines(isMasked ? toShareableText(text, path) : printable(text)) };
}
