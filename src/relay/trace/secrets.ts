import { isSecretVariable, preview } from "../../core/debug/preview.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import { rateSecrecy } from "../../core/redaction/secret-names.ts";
import type { CallRecord, Snapshot } from "./format.ts";
import type { Recording } from "./record.ts";

/** A shorter secret would also be found inside ordinary words, so it is masked only where it is a whole value. */
const LEAST_CHARS = { inside: 6, whole: 3 };
/** A long secret is known by its start, since each copy of it was cut at another place. */
const START_CHARS = 40;
const MAX_SECRETS = 500;
const BYTES = /^b(["'])(.*)\1/s;

/**
 * A trace shows a value under every name that it had, and only one of them may say that it is a secret: `password`
 * becomes `text` in the next call. So what would be redacted under one name is masked in the whole recording. Returns a
 * function that masks the same secrets in other text.
 */
export function maskSecrets(recording: Recording): (text: string) => string {
  const secrets = findSecrets(recording);
  const inside = [...secrets].filter(({ length }) => length >= LEAST_CHARS.inside).sort((a, b) => b.length - a.length);
  const maskOne = (text: string, secret: string): string => {
    const masked = text.replaceAll(secret, REDACTED);
    const at = secret.length > START_CHARS ? masked.indexOf(secret.slice(0, START_CHARS)) : -1;
    return at < 0 ? masked : masked.slice(0, at) + REDACTED;
  };
  const mask = (text: string): string => (secrets.has(text) ? REDACTED : inside.reduce(maskOne, text));
  if (secrets.size === 0) return mask;

  visitValues(recording, (_, value) => {
    value.text = mask(value.text);
    for (const member of value.members ?? []) member.name = mask(member.name);
  });
  for (const test of [...recording.units, ...recording.passed]) test.name &&= mask(test.name);
  return mask;
}

function findSecrets(recording: Recording): Set<string> {
  const secrets = new Set<string>();
  const maybeSecret = new Map<string, boolean>();
  visitValues(recording, (name, value) => {
    if (!maybeSecret.has(name))
      maybeSecret.set(name, isSecretVariable(name) || Boolean(rateSecrecy(name.replace(/^.*\W(?=\w)/, ""))));
    if (value.members || value.text.length < LEAST_CHARS.whole || secrets.size >= MAX_SECRETS || !maybeSecret.get(name))
      return;
    const text = value.kind === "plain" ? (BYTES.exec(value.text)?.[2] ?? value.text) : value.text;
    if (secrets.has(text)) return;
    const shown = preview({ name, value: { ...value } }, START_CHARS).replace(/^'/, "");
    if (!shown.startsWith(REDACTED)) return;
    // One that was cut never matches whole, so all that follows its start is masked.
    secrets.add(value.omitted ? `${text}…` : text);
  });
  return secrets;
}

/** A member of a list, or of something that is named as a secret, goes by the name of what holds it. */
function visitValues({ units, passed, functions }: Recording, visit: (name: string, value: Snapshot) => void): void {
  const isSecretName = new Map<string, boolean>();
  const descend = (name: string, value: Snapshot | undefined): void => {
    if (value) visit(name, value);
    if (!value?.members) return;
    if (!isSecretName.has(name)) isSecretName.set(name, isSecretVariable(name));
    const isInherited = value.kind === "list" || isSecretName.get(name);
    for (const member of value.members) descend(isInherited ? name : member.name, member.value);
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
