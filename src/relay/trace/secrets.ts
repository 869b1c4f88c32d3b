import { namesSecret } from "../../core/debug/preview.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import type { CallRecord, Snapshot } from "./format.ts";
import type { Recording } from "./recording.ts";

/** A shorter one would also be found inside ordinary words. */
const LEAST_CHARS = 6;
const MAX_SECRETS = 200;

/**
 * A trace shows a value under every name that it had, and only one of them may say that it is a secret: `password`
 * becomes `text` in the next call. So a string that had such a name anywhere is masked in the whole recording.
 * Gives what masks them in other text.
 */
export function maskSecrets(recording: Recording): (text: string) => string {
  const isSecretName = new Map<string, boolean>();
  const secrets = new Set<string>();
  visitValues(recording, (name, { kind, text }) => {
    if (kind !== "string" || text.length < LEAST_CHARS || secrets.size >= MAX_SECRETS) return;
    if (!isSecretName.has(name)) isSecretName.set(name, namesSecret(name));
    if (isSecretName.get(name)) secrets.add(text);
  });
  const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
  const mask = (text: string): string =>
    longestFirst.reduce((masked, secret) => masked.replaceAll(secret, REDACTED), text);
  if (secrets.size === 0) return mask;
  visitValues(recording, (_, value) => {
    value.text = mask(value.text);
    for (const member of value.members ?? []) member.name = mask(member.name);
  });
  return mask;
}

function visitValues({ units, passed, functions }: Recording, visit: (name: string, value: Snapshot) => void): void {
  const descend = (name: string, value: Snapshot | undefined): void => {
    if (value) visit(name, value);
    for (const member of value?.members ?? []) descend(value?.kind === "list" ? name : member.name, member.value);
  };
  const visitCall = ({ fn, args, self, result, threw, steps }: CallRecord): void => {
    const func = functions.get(fn);
    for (const [index, value] of args.entries()) descend(func?.params[index] ?? "", value);
    for (const { name = "", value } of steps) descend(name, value);
    descend(func?.name ?? "", result);
    descend("", self);
    descend("", threw);
  };
  for (const { calls } of [...units, ...passed]) calls.forEach(visitCall);
  for (const { error } of units) for (const value of [error?.actual, error?.expected]) descend("", value);
}
