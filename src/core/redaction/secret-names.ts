import { wordsOf } from "./randomness.ts";

/** `certain`: whatever it holds is a credential. `possible`: only if it looks like one, as lexers have tokens too. */
export type Secrecy = "certain" | "possible";

const QUALIFIER =
  /(?: (?:\d+|base|b|hex|value|raw|plain|string|str|prod|production|staging|dev|test|live|old|new)){1,4}$/;
const CERTAIN = [
  /(?:password|passwd|passphrase|secret|apikey)$/,
  /(?:^| )(?:password confirm(?:ation)?|pwd|pw)$/,
  /(?:db|database|mysql|pg|postgres|redis|smtp|mail|ftp|admin|user|root|store|key) ?pass$/,
  /(?:api|access|secret|private|account|signing|encryption|master|license|auth|subscription|role|client) ?key(?: data)?$/,
  /(?:api|access|refresh|auth|bearer|session|private|security|bot|github|npm|slack|vault) ?token$/,
];
const POSSIBLE = /(?:token|(?:^| )(?:pass|auth|authorization|credentials?|jwt|pat)|session ?id)$/;
/** In the environment, any key: elsewhere the word mostly means a map's or a cache's. */
const ENVIRONMENT_KEY = /^[A-Z\d_]+_KEY$/;

export function secrecyOf(name: string): Secrecy | undefined {
  const phrase = wordsOf(name).join(" ").toLowerCase().replace(QUALIFIER, "");
  if (CERTAIN.some((pattern) => pattern.test(phrase))) return "certain";
  return POSSIBLE.test(phrase) || ENVIRONMENT_KEY.test(name) ? "possible" : undefined;
}
