import type { RecognisedError, Recognition } from "../errors/recognition.ts";
import { isWeak } from "../errors/signature/sign.ts";
import { isAbsolutePath } from "../projects/checkout.ts";
import type { ProjectFiles } from "../protocol/proof.ts";
import { redactCode } from "../redaction/redact.ts";
import { type ErrorKey, toErrorKey } from "./error-key.ts";

/** One failure of a run, as memory stores it. */
export interface RunFailure extends ErrorKey {
  headline: string;
  language: string | undefined;
  text: string;
  /** Relative to the project. */
  file: string | undefined;
  isFurther?: boolean;
}

/** The errors that a run failed with, the primary one first. Further errors with weak signatures are left out. */
export function selectFailingErrors([primary, ...others]: Recognition["errors"]): Recognition["errors"] {
  return [primary, ...others.filter(({ isFailure, signature }) => isFailure && !isWeak(signature))];
}

/** Each has only its own part of the text, so that forgetting one error leaves nothing of it in another's record. */
export function listFailures(recognition: Recognition, files: ProjectFiles = {}): [RunFailure, ...RunFailure[]] {
  const [primary, ...others] = selectFailingErrors(recognition.errors);
  const text = others.length === 0 ? recognition.redacted : primary.excerpt;
  return [
    { ...toRunFailure(primary, files), text },
    ...others.map((error) => ({ ...toRunFailure(error, files), isFurther: true })),
  ];
}

export function toRunFailure(error: RecognisedError, files: ProjectFiles): RunFailure {
  const { headline, language, excerpt, locations } = error;
  const printed = locations[0]?.file;
  const file = printed !== undefined && Object.hasOwn(files, printed) ? files[printed] : undefined;
  const isInProject = file !== undefined && !isAbsolutePath(file) && !file.split(/[\\/]/).includes("..");
  return { ...toErrorKey(error), headline, language, text: excerpt, file: isInProject ? redactCode(file) : undefined };
}
