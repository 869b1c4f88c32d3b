import { splitName } from "./randomness.ts";

/**
 * `certain`: whatever it holds is a credential. `possible`: only if it looks like one, as lexers have tokens too.
 * `unlikely`: only if it is long and random, as most keys are a map's or a cache's.
 */
export type Secrecy = "certain" | "possible" | "unlikely";

const QUALIFIER =
  /(?: (?:\d+|base|b|hex|value|raw|plain|string|str|prod|production|staging|dev|test|live|old|new)){1,4}$/;
const CERTAIN = [
  /(?:password|passwd|passphrase|secret|apikey)$/,
  /(?:^| )(?:pass(?:word|wd)? (?:confirm(?:ation)?|hash|digest)|pwd|pw)$/,
  /(?:db|database|mysql|pg|postgres|redis|smtp|mail|ftp|admin|user|root|store|key|require) ?pass$/,
  /(?:api|access|secret|private|account|signing|encryption|master|license|auth|subscription|role|client|consumer) ?key(?: data)?$/,
  /(?:api|access|refresh|auth|bearer|session|private|security|bot|github|npm|slack|vault) ?token$/,
];
const POSSIBLE = /(?:token|(?:^| )(?:pass|auth|authorization|credentials?|jwt|pat|salt|app key)|session ?id)$/;
const HARMLESS_KEY =
  /(?:public|publishable|partition|sort|primary|foreign|cache|routing|idempotency|object) key$|public key token$/;
/** In the environment, a key is usually a credential. */
const ENVIRONMENT_KEY = /^[A-Z\d_]+_KEY$/;

const NAME_CHARACTER = /[\w-]/;
const MAX_NAME = 64;

/** Where the name that holds position `at` begins. */
export function findNameStart(text: string, at: number): number {
  let start = at;
  while (at - start < MAX_NAME && NAME_CHARACTER.test(text.charAt(start - 1))) start--;
  // After a backslash, the first letter belongs to an escape such as `\n`.
  return text.charAt(start - 1) === "\\" && start < at ? start + 1 : start;
}

export function rateSecrecy(name: string): Secrecy | undefined {
  const phrase = splitName(name).join(" ").toLowerCase().replace(QUALIFIER, "");
  if (CERTAIN.some((pattern) => pattern.test(phrase))) return "certain";
  if (HARMLESS_KEY.test(phrase)) return undefined;
  if (POSSIBLE.test(phrase) || ENVIRONMENT_KEY.test(name)) return "possible";
  return /(?:^| )key$/.test(phrase) ? "unlikely" : undefined;
}
