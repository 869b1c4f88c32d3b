import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import { shorten } from "../../core/text/printable.ts";
import { readJson } from "./request-body.ts";

const PROBLEMS_SHOWN = 5;
const Arguments = z.record(z.string(), z.unknown());

/** Parses what a caller sent, or fails with a sentence on each thing that is wrong. */
export function parseArguments<Schema extends z.ZodObject>(schema: Schema, sent: unknown): z.infer<Schema> {
  const record = Arguments.safeParse(sent ?? {});
  if (!record.success) throw new Failure("invalid_argument", "The arguments must be a JSON object.");

  // Models fill optional arguments with "" or null rather than leave them out.
  const given = Object.entries(record.data).filter(([, value]) => value !== null && !isBlank(value));
  const parsed = schema.safeParse(Object.fromEntries(given), { reportInput: true });
  if (parsed.success) return parsed.data;

  const accepted = Object.keys(schema.shape);
  const problems = parsed.error.issues.slice(0, PROBLEMS_SHOWN).map((issue) => explainIssue(issue, accepted));
  throw new Failure("invalid_argument", problems.join(" "));
}

export async function parseBody<Body extends z.ZodObject>(schema: Body, request: Request): Promise<z.infer<Body>> {
  const body = await readJson(request);
  if (body === undefined) throw new Failure("invalid_argument", "The request body is not valid JSON.");
  return parseArguments(schema, body);
}

function isBlank(value: unknown): boolean {
  return typeof value === "string" && value.trim() === "";
}

function explainIssue(issue: z.core.$ZodIssue, accepted: string[]): string {
  const name = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    return `Unknown argument ${shorten(issue.keys.join(", "), 200)}: the arguments are ${accepted.join(", ")}.`;
  }
  if (issue.input === undefined) return `${name} is required, and cannot be empty.`;
  if (issue.code === "too_big" && typeof issue.input === "string") {
    return `${name} has ${issue.input.length} characters, and the limit is ${issue.maximum}.`;
  }
  return `${name}: ${issue.message}.`;
}
