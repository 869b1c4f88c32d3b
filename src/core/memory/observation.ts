import { nameCommits } from "../ci/fix-origin.ts";
import type { FixOrigin } from "../ci/runs.ts";
import { quote } from "../debug/quote.ts";
import { type Recognition, recognise } from "../errors/recognise.ts";
import { isWeak } from "../errors/signature/sign.ts";
import { parseFilePatches } from "../fixes/presence.ts";
import type { Proof } from "../protocol/proof.ts";
import { redactCode } from "../redaction/redact.ts";
import { printableAsSaved } from "../text/printable.ts";
import { type ErrorKey, findError, toErrorKey } from "./error-key.ts";
import type { Observed } from "./events.ts";
import { listFailures, type RunFailure, toRunFailure } from "./failures.ts";
import { showOrigin } from "./recollection.ts";

const MANIFEST =
  /(?:^|\/)(?:package\.json|requirements[\w.-]*\.txt|pyproject\.toml|Pipfile|Gemfile|[\w.-]*lock[\w.]*)$/;
const NOT_INSTALLED = /Cannot find (?:module|package)|No module named|not found|Can't resolve|Could not resolve/;

const PASSED = "The command failed with this error, and passed after this diff.";
const NO_CONTROL = "It was not run again without the diff, so something else may have fixed it.";
const CONTROLLED = "The command fails with this error without this diff, and passes with it. Each hunk is needed.";

type NamedError = ErrorKey & { headline: string };

export interface Observation extends RunFailure, Pick<Observed, "fix" | "logId"> {
  /** The id of its proof, which may be about several failures. */
  proof: string;
  /** When the failure was seen, by the gateway's clock. */
  failedAt: number | undefined;
  /** The run's other errors, which `text` may quote. `excerpt` is the shortest output that explains this one. */
  otherErrors: NamedError[];
  excerpt: string;
}

/**
 * Turns the proofs of one passing run into a fix for each failure, the error in question first. When two proofs cover
 * the same failure, a controlled one wins, and otherwise the later run, which comes first in `proofs`.
 */
export function readObservations(proofs: Proof[], receivedAt = Date.now()): Observation[] {
  const recognitions = new Map<string, Recognition>();
  const bySignature = new Map<string, Observation>();
  for (const proof of proofs) {
    const recognition = recognitions.get(proof.text) ?? recognise(proof.text);
    recognitions.set(proof.text, recognition);
    for (const observation of readProof(proof, recognition, receivedAt)) {
      const earlier = bySignature.get(observation.signature);
      if (!earlier || (observation.fix.controlled && !earlier.fix.controlled))
        bySignature.set(observation.signature, observation);
    }
  }
  return [...bySignature.values()];
}

/** The longest of a failure's text, excerpt and headline that quotes none of these errors. */
export function removeOtherErrors({ text, excerpt, headline }: Observation, errors: NamedError[]): string {
  if (errors.length === 0) return text;
  const isClean = (candidate: string): boolean => {
    const found = recognise(candidate).errors;
    const isQuoted = (other: string): boolean => !headline.includes(other) && candidate.includes(other);
    return !errors.some((error) => findError(found, error) || isQuoted(error.headline));
  };
  return [text, excerpt].find(isClean) ?? headline;
}

/** A fix that CI learned says so in its text too, which goes wherever the fix is shown. */
export function addOrigin(fix: Observed["fix"], ci: FixOrigin): Observed["fix"] {
  const caution = ci.isDefault ? "" : " That is not the default branch, and anybody may have written it.";
  const text = `CI learned this from ${nameCommits(showOrigin(ci))}.${caution} ${fix.text}`;
  return { ...fix, text, commit: ci.commits.at(-1), controlled: false, ci };
}

/** A fix's text without what it says of its proof. */
export function withoutProofWords(text: string): string {
  return [PASSED, NO_CONTROL, CONTROLLED].reduce((rest, words) => rest.replace(words, ""), text).trimStart();
}

/** Redacted again, and signed here, since a relay may be of another version. */
function readProof(proof: Proof, recognition: Recognition, receivedAt: number): Observation[] {
  const { id, commit, logId, failedMsAgo, fixes, controlled = false } = proof;
  const { errors } = recognition;
  const failures = listFailures(recognition, proof.files);
  const named = errors.find(({ signature }) => signature === proof.signature) ?? errors[0];
  const first =
    failures.find(({ signature }) => signature === named.signature) ?? toRunFailure(named, proof.files ?? {});
  const [diff, command] = [redactCode(printableAsSaved(proof.diff)), quote(proof.command, 500)];
  const proved = controlled ? CONTROLLED : `${PASSED} ${NO_CONTROL}`;
  const omitted = proof.omitted.length > 0 ? ` It leaves out changes to ${quote(proof.omitted.join(", "), 500)}.` : "";
  const isOfManifests = parseFilePatches(diff).every(({ path }) => MANIFEST.test(path));
  const keys = errors.map((error) => ({ ...toErrorKey(error), headline: error.headline }));

  return [first, ...failures.filter((failure) => failure !== first && !isWeak(failure.signature))]
    .filter(({ signature }) => fixes?.includes(signature) ?? true)
    .map((failure) => {
      // A checkout can have the new dependency in its manifest and not have installed it, so the error can recur with
      // the diff.
      const needsInstall = isOfManifests && NOT_INSTALLED.test(failure.headline);
      const text = `${proved}${omitted}${needsInstall ? " Install the dependencies after applying it." : ""}`;
      return {
        ...failure,
        proof: id,
        logId,
        failedAt: failedMsAgo === undefined ? undefined : receivedAt - failedMsAgo,
        otherErrors: keys.filter(({ signature }) => signature !== failure.signature),
        excerpt: errors.find(({ signature }) => signature === failure.signature)?.excerpt ?? failure.text,
        fix: { text, kind: needsInstall ? "action" : "code", diff, command, commit, controlled },
      };
    });
}
