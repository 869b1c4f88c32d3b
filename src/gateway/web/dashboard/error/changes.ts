import * as z from "zod";
import { Failure, toResult } from "../../../../core/failure.ts";
import { listDiffLines } from "../../../../core/fixes/diff.ts";
import { FIX_KINDS } from "../../../../core/memory/events.ts";
import { FIX_CHANGED, noSuchError } from "../../../../core/memory/outcomes.ts";
import { findFixAt } from "../../../../core/memory/stored-fixes.ts";
import { redactCode } from "../../../../core/redaction/redact.ts";
import { printable } from "../../../../core/text/printable.ts";
import { setErrorStatus } from "../../../http/error-response.ts";
import { pathTo } from "../../../http/paths.ts";
import { storable } from "../../../http/storable.ts";
import { flushChanges, readError, reviewFix, withdraw } from "../../../services/memory/review.ts";
import { readField } from "../../pages/session.ts";
import { parseForm } from "../parts/forms.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { FIX_CHARS, showFixForm, showForgetForm } from "./forms.tsx";
import { type Subject, tryPostgres } from "./subject.ts";

const STALE_FORM = "The fix changed while you were writing, so yours is not saved yet. Save again to store it anyway.";

/** The time of the fix that the page showed. */
const FixAt = z
  .string()
  .regex(/^\d{1,16}(?:\.\d{1,20})?$/, "it must be the time of the stored fix")
  .transform(Number);

/** A textarea sends CRLF, which must not count against a limit. */
const Typed = z.string().transform(printable);
const TypedDiff = z
  .string()
  .max(FIX_CHARS.diff)
  .refine((diff) => listDiffLines(diff).length > 0, "no line of it starts with + or -, so it is no diff")
  // Not trimmed, since a last line of context can be one space.
  .transform((diff) => `${redactCode(diff).replace(/^\n+|(?<!\n)\n+$/g, "")}\n`);

const Correction = z.object({
  fix: FixAt.optional(),
  text: Typed.pipe(storable(FIX_CHARS.text)),
  diff: Typed.pipe(TypedDiff).optional(),
  kind: z.enum(FIX_KINDS).default("code"),
});
const Verdict = z.object({ fix: FixAt, held: z.enum(["yes", "no"]), next: z.string().max(2_000).optional() });

export async function correct(subject: Subject): Promise<Response> {
  const { c } = subject.member;
  const saved = await toResult(() => {
    const { fix: fixAt, ...correction } = parseForm(Correction, c);
    return reviewFix(subject.member, subject, { fixAt, correction });
  });
  if (saved.ok)
    return finish(subject, saved.value ? "Saved. The next lookup returns this fix." : "The fix says that already.");

  const { record } = await readError(subject.member, subject);
  const { message } = await setErrorStatus(new Failure(saved.error.code, saved.error.message), c);
  const typed = { text: readField(c, "text"), diff: readField(c, "diff"), kind: readField(c, "kind") };
  const fix = findFixAt(record, Number(readField(c, "fix") || Number.NaN)) ?? record.fix;
  const isStale = readField(c, "fix") !== String(fix?.at ?? "");
  // The form now names the newer fix, so it must say so even when it was refused for something else.
  const problem = message === FIX_CHANGED ? STALE_FORM : isStale ? `${message} ${STALE_FORM}` : message;
  return showFixForm(subject, record, fix, { problem, typed, isStale });
}

export async function judge(subject: Subject): Promise<Response> {
  const { fix: fixAt, held, next } = parseForm(Verdict, subject.member.c);
  await reviewFix(subject.member, subject, { fixAt, held: held === "yes" });
  const notice =
    held === "yes" ? "The fix is confirmed, and agents get it." : "Agents are now told not to apply that fix.";
  return finish(subject, notice, next);
}

export async function retract(subject: Subject): Promise<Response> {
  const { member, project, signature } = subject;
  const { fix } = parseForm(z.object({ fix: FixAt }), member.c);
  if (await withdraw(member, project.id, { signature }, "retracted", fix))
    return finish(subject, "The fix is retracted, and stays as history.");
  const { record } = await readError(subject.member, subject);
  throw new Failure("invalid_argument", record.fix ? FIX_CHANGED : "This error has no fix to retract.");
}

export async function forget(subject: Subject): Promise<Response> {
  const { member, project, signature } = subject;
  if (readField(member.c, "confirm") !== "yes")
    return showForgetForm(subject, (await readError(subject.member, subject)).record);
  if (!(await withdraw(member, project.id, { signature }, "forgotten"))) throw noSuchError();
  return finish(subject, "The error is forgotten.", pathTo(member, "/errors"));
}

/** The lists are read from Postgres, so it gets the change before the next page is asked for. */
async function finish({ member, project, path }: Subject, notice: string, next = path): Promise<Response> {
  await tryPostgres(member, flushChanges(member, project.id));
  return redirectWithNotice(member.c, next, notice);
}
