import * as z from "zod";
import { PRIVATE } from "../principal.ts";
import { printable } from "../text/printable.ts";

const EXPECTED_ADDRESS = "expected an address like dev@example.com";

/** Any address that an account may have. One that is typed for a new account or an invitation is a `NewEmail`. */
export const Email = z
  .string()
  .trim()
  .max(254)
  .regex(/^[^\s@\p{C}]+@[^\s@\p{C}]+$/u, EXPECTED_ADDRESS)
  // ASCII only: lower-casing the Kelvin sign would turn a stranger's address into somebody's with a "k".
  .transform((address) => address.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));

/** Takes the address out of `Bob <bob@example.com>` or a `mailto:` link, and refuses the punctuation of a list. */
export const NewEmail = z
  .string()
  .transform((typed) =>
    (/^(?:"[^"]*"\s*|[^<>@]*)<([^<>]*)>\s*$/.exec(typed)?.[1] ?? typed).trim().replace(/^mailto:/i, ""),
  )
  .pipe(Email)
  .refine((address) => !/[<>()[\],;:"\\]|\.$/.test(address), EXPECTED_ADDRESS);

export const WorkspaceName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9_-]{0,62}$/, "expected up to 63 letters, digits, hyphens or underscores");

export const TeamSlug = WorkspaceName.refine(
  (slug) => slug !== PRIVATE,
  "that name is kept for each user's own workspace",
);

const SlugOrEmail = z.union([TeamSlug, Email]);

/** How the operator names a workspace. The union alone would explain only one of its two forms. */
export const TeamOrUser = z
  .string()
  .refine(
    (name) => SlugOrEmail.safeParse(name).success,
    "expected a team's slug, or a user's address for their private workspace",
  )
  .pipe(SlugOrEmail);

export const CredentialId = z.string().regex(/^(?:key|grt)_\w{1,100}$/, "expected an id from the list");

/** A name that a user or a client chose, as one line of visible text. */
export const Label = z
  .string()
  .max(200)
  .transform((text) => printable(text).replace(/\s+/g, " ").trim());
