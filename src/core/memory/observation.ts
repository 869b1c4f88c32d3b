import { quote } from "../debug/quote.ts";
import { recognise } from "../errors/recognise.ts";
import { patchesIn } from "../fixes/presence.ts";
import type { Proof } from "../protocol/proof.ts";
import { redactCode } from "../redaction/redact.ts";
import { printableAsSaved } from "../text/printable.ts";
import type { Observed } from "./events.ts";

const MANIFEST =
  /(?:^|\/)(?:package\.json|requirements[\w.-]*\.txt|pyproject\.toml|Pipfile|Gemfile|[\w.-]*lock[\w.]*)$/;
const NOT_INSTALLED = /Cannot find (?:module|package)|No module named|not found|Can't resolve|Could not resolve/;

export const PROVED = "The command failed with this error, and passed after this diff.";

export type Observation = Pick<Observed, "proofId" | "signature" | "headline" | "text" | "fix">;

/** A relay's proof as memory keeps it: redacted again, and signed here, since a relay may be of another version. */
export function observationOf(proof: Proof): Observation {
  const { errors, redacted: text } = recognise(proof.text);
  const { signature, headline } = errors.find((error) => error.signature === proof.signature) ?? errors[0];
  const [diff, command] = [redactCode(printableAsSaved(proof.diff)), quote(proof.command, 500)];
  const omitted = proof.omitted.length > 0 ? ` It leaves out changes to ${quote(proof.omitted.join(", "), 500)}.` : "";
  // Having a new dependency's line is not having it installed, so this error can recur beside the diff.
  const needsInstall = NOT_INSTALLED.test(headline) && patchesIn(diff).every(({ path }) => MANIFEST.test(path));
  return {
    proofId: proof.id,
    signature,
    headline,
    text,
    fix: {
      text: `${PROVED}${omitted}${needsInstall ? " Install the dependencies after applying it." : ""}`,
      kind: needsInstall ? "action" : "code",
      diff,
      command,
      commit: proof.commit,
    },
  };
}
