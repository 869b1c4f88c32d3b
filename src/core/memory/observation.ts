import { quote } from "../debug/quote.ts";
import { recognise } from "../errors/recognise.ts";
import { isWeak } from "../errors/signature/sign.ts";
import { patchesIn } from "../fixes/presence.ts";
import type { Proof } from "../protocol/proof.ts";
import { redactCode } from "../redaction/redact.ts";
import { printableAsSaved } from "../text/printable.ts";
import type { Observed } from "./events.ts";
import { failureOf, failuresOf, type RunFailure } from "./failures.ts";

const MANIFEST =
  /(?:^|\/)(?:package\.json|requirements[\w.-]*\.txt|pyproject\.toml|Pipfile|Gemfile|[\w.-]*lock[\w.]*)$/;
const NOT_INSTALLED = /Cannot find (?:module|package)|No module named|not found|Can't resolve|Could not resolve/;

export const PROVED = "The command failed with this error, and passed after this diff.";

export type Observation = RunFailure & Pick<Observed, "proofId" | "fix">;

/**
 * What the proofs of one pass teach: a fix for each failure of each run, the error in question first. Of two runs that
 * had one failure, the later one is nearer to its fix, and comes first among the proofs.
 */
export function observationsOf(proofs: Proof[]): Observation[] {
  const all = proofs.flatMap(observationsOfProof);
  return all.filter(({ signature }, index) => all.findIndex((other) => other.signature === signature) === index);
}

/** Redacted again, and signed here, since a relay may be of another version. */
function observationsOfProof(proof: Proof): Observation[] {
  const recognition = recognise(proof.text);
  const failures = failuresOf(recognition, proof.files);
  const named = recognition.errors.find(({ signature }) => signature === proof.signature) ?? recognition.errors[0];
  const first = failures.find(({ signature }) => signature === named.signature) ?? failureOf(named, proof.files ?? {});
  const [diff, command] = [redactCode(printableAsSaved(proof.diff)), quote(proof.command, 500)];
  const omitted = proof.omitted.length > 0 ? ` It leaves out changes to ${quote(proof.omitted.join(", "), 500)}.` : "";
  const isOfManifests = patchesIn(diff).every(({ path }) => MANIFEST.test(path));

  return [first, ...failures.filter((failure) => failure !== first && !isWeak(failure.signature))].map((failure) => {
    // Having a new dependency's line is not having it installed, so this error can recur beside the diff.
    const needsInstall = isOfManifests && NOT_INSTALLED.test(failure.headline);
    return {
      ...failure,
      proofId: failure === first ? proof.id : `${proof.id}_${failure.signature.slice(-16)}`,
      fix: {
        text: `${PROVED}${omitted}${needsInstall ? " Install the dependencies after applying it." : ""}`,
        kind: needsInstall ? "action" : "code",
        diff,
        command,
        commit: proof.commit,
      },
    };
  });
}
