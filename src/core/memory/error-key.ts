import { buildGist, type Gist, isSameTestFailure } from "../errors/likeness.ts";
import type { RecognisedError } from "../errors/recognition.ts";
import { isWeak } from "../errors/signature/sign.ts";

/** Identifies an error: its signature, and for a failing test also the test and how it failed. */
export interface ErrorKey {
  signature: string;
  gist?: Gist | undefined;
}

export function toErrorKey(error: RecognisedError): ErrorKey & { gist: Gist } {
  return { signature: error.signature, gist: buildGist(error) };
}

/** Equal weak signatures match here. That is safe, since the caller compares runs of one command and offers no fix. */
export function findError(errors: readonly RecognisedError[], key: ErrorKey): RecognisedError | undefined {
  const sameSignature = errors.find(({ signature }) => signature === key.signature);
  return sameSignature ?? errors.find((it) => isSameTest(toErrorKey(it), key));
}

/** Whether two errors are one failure of one test, however it was run. */
export function isSameTest(a: ErrorKey, b: ErrorKey): boolean {
  return !isWeak(a.signature) && !isWeak(b.signature) && !!a.gist && !!b.gist && isSameTestFailure(a.gist, b.gist);
}
