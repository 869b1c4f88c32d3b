import type * as z from "zod";
import { Failure } from "../../../core/failure.ts";

/** What people call a field, where that is not its name. */
const LABELS: Record<string, string> = {
  email: "email address",
  team: "team name",
  text: "description of the fix",
  expires: "expiry",
  held: "answer",
  q: "search",
  page: "page number",
  after: "place in the list",
  before: "place in the list",
  from: "place in the list",
};

/** Stands for zod's own wording, which is for programmers. A schema's own message takes precedence. */
const NO_REASON = "none";

/** Parses a form or a query, or fails with a plain sentence on each field that is wrong. A blank one counts as absent. */
export function parseFields<Schema extends z.ZodObject>(schema: Schema, fields: URLSearchParams): z.output<Schema> {
  const given = Object.fromEntries([...fields].filter(([, value]) => value.trim() !== ""));
  const parsed = schema.safeParse(given, { reportInput: true, error: () => NO_REASON });
  if (parsed.success) return parsed.data;
  const byField = new Map(parsed.error.issues.toReversed().map((issue) => [issue.path[0], explainIssue(issue)]));
  throw new Failure("invalid_argument", [...byField.values()].reverse().join(" "));
}

function explainIssue(issue: z.core.$ZodIssue): string {
  const { path, input, message } = issue;
  const name = String(path[0] ?? "form");
  const label = LABELS[name] ?? name.replaceAll("_", " ");
  if (input === undefined) return `Fill in the ${label}.`;
  if (issue.code === "too_big" && typeof input === "string") {
    const [length, limit] = [input.length, issue.maximum].map((count) => count.toLocaleString("en"));
    return `The ${label} is too long: it has ${length} characters, and the limit is ${limit}.`;
  }
  if (message === NO_REASON) return `That ${label} is not one that this page offers.`;
  const [, expected] = /^expected (.*)/.exec(message) ?? [];
  return expected ? `For the ${label}, enter ${expected}.` : `Check the ${label}: ${message}.`;
}
