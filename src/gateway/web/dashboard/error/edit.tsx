import type { Child, FC } from "hono/jsx";
import * as z from "zod";
import { Failure, toResult } from "../../../../core/failure.ts";
import { listDiffLines } from "../../../../core/fixes/diff.ts";
import { buildDiff } from "../../../../core/memory/advice.ts";
import { FIX_KINDS } from "../../../../core/memory/events.ts";
import { withoutProofWords } from "../../../../core/memory/observation.ts";
import { FIX_CHANGED, noSuchError } from "../../../../core/memory/outcomes.ts";
import type { ErrorRecord } from "../../../../core/memory/record.ts";
import { findFixAt, type StoredFix } from "../../../../core/memory/stored-fixes.ts";
import { redactCode } from "../../../../core/redaction/redact.ts";
import { printable } from "../../../../core/text/printable.ts";
import { setErrorStatus } from "../../../http/failures.ts";
import { pathTo } from "../../../http/paths.ts";
import { storable } from "../../../http/storable.ts";
import { changeError, flushChanges, readError, reviewFix } from "../../../services/memory/review.ts";
import { Form, Problem, Submit } from "../../pages/layout.tsx";
import { type LongForm, parseForm, readField } from "../../pages/session.ts";
import { Card, Select } from "../components.tsx";
import { formatNumber, oneLine } from "../format.ts";
import type { Answer } from "../member.tsx";
import { redirectWithNotice, render } from "../shell.tsx";
import { FixBody } from "./fix-body.tsx";
import { type Subject, tryPostgres } from "./subject.ts";

/** A report's limit for the words, and room for any diff that a relay proved. */
const FIX_CHARS = { text: 4_000, diff: 8_000 };

export const FIX_FORM: LongForm = {
  fields: ["text", "diff"],
  // Room for a fix and its diff, percent-encoded, and for a refusal that keeps ones that are too long.
  maxBytes: 256 * 1024,
};

interface Refused {
  problem: string;
  typed: Record<"text" | "diff" | "kind", string>;
  /** The stored fix is not the one that the form was opened on. */
  isStale: boolean;
}

const KIND_LABELS = { code: "A change to the code", action: "An action on each machine, such as an install" };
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
const WhichFix = z.object({ fix: FixAt });
const Verdict = WhichFix.extend({ held: z.enum(["yes", "no"]), next: z.string().max(2_000).optional() });

export async function showCorrection(subject: Subject): Promise<Response> {
  const { record } = await readError(subject.member, subject);
  return showFixForm(subject, record, findFixAt(record, Number(subject.member.c.req.query("fix"))) ?? record.fix);
}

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
  const { fix } = parseForm(WhichFix, member.c);
  if (await changeError(member, project.id, { signature }, "retracted", fix))
    return finish(subject, "The fix is retracted. It stays on this page, and can be restored.");
  const { record } = await readError(subject.member, subject);
  throw new Failure("invalid_argument", record.fix ? FIX_CHANGED : "This error has no fix to retract.");
}

export async function restore(subject: Subject): Promise<Response> {
  const { member, project, signature } = subject;
  const { fix } = parseForm(WhichFix, member.c);
  if (await changeError(member, project.id, { signature }, "restored", fix))
    return finish(subject, "The fix is restored, as it was before.");
  const { record } = await readError(member, subject);
  if (findFixAt(record, fix)) return finish(subject, "That fix is in place already.");
  throw new Failure("invalid_argument", FIX_CHANGED);
}

export async function forget(subject: Subject): Promise<Response> {
  const { member, project, signature } = subject;
  if (readField(member.c, "confirm") !== "yes") return showForgetForm(subject);
  if (!(await changeError(member, project.id, { signature }, "forgotten"))) throw noSuchError();
  return finish(subject, "The error is forgotten.", pathTo(member, "/errors"));
}

/** The lists are read from Postgres, so it gets the change before the next page is asked for. */
async function finish({ member, project, path }: Subject, notice: string, next = path): Promise<Response> {
  await tryPostgres(member, flushChanges(member, project.id));
  return redirectWithNotice(member.c, next, notice);
}

function showFixForm(subject: Subject, record: ErrorRecord, fix: StoredFix | undefined, refused?: Refused): Answer {
  const { member, path } = subject;
  // A correction has not been watched, and must not say that it was.
  const words = fix && withoutProofWords(fix.text);
  const { text, diff, kind } = refused?.typed ?? { text: words, diff: fix && buildDiff(fix), kind: fix?.kind };
  const title = fix ? "Correct the fix" : "Add a fix";
  const content = (
    <div class="stack error-form">
      <Problem text={refused?.problem} />
      {refused?.isStale && fix && (
        <Card title="The fix that is stored now" aside={<small>{oneLine(fix.by.email)}</small>}>
          <FixBody fix={fix} />
        </Card>
      )}
      <Card>
        <Form c={member.c} action={`${path}/fix`} hidden={{ fix: String(fix?.at ?? "") }}>
          <label class="field">
            What fixes it
            <textarea name="text" rows={5} required>
              {printable(text ?? "")}
            </textarea>
            <small>Agents read this as it is. Up to {formatNumber(FIX_CHARS.text)} characters.</small>
          </label>
          <label class="field">
            Diff (optional)
            <textarea name="diff" rows={12} spellcheck={false}>
              {printable(diff ?? "")}
            </textarea>
            <small>
              As <code>git diff</code> prints it. Up to {formatNumber(FIX_CHARS.diff)} characters.
            </small>
          </label>
          <Select label="Kind" name="kind" value={kind} options={Object.entries(KIND_LABELS)} />
          <p class="quiet">
            It is stored as reported, under your name.
            {fix && ` The ${fix.evidence} fix that is there now stays as history.`}
          </p>
          <div class="line">
            <Submit>Save the fix</Submit>
            <Cancel path={path} />
          </div>
        </Form>
      </Card>
    </div>
  );
  return renderForm(subject, record, title, content);
}

export async function showForgetForm(subject: Subject): Promise<Response> {
  const { member, path } = subject;
  const { record } = await readError(member, subject);
  const content = (
    <div class="error-form">
      <Card>
        <p>
          This deletes its text, fixes, logs and timeline for everyone in the workspace, and cannot be undone. If it
          comes back, it counts as new. Journal sessions stay.
        </p>
        <Form c={member.c} action={`${path}/forget`} hidden={{ confirm: "yes" }}>
          <div class="line">
            <button type="submit" class="danger">
              Forget it
            </button>
            <Cancel path={path} />
          </div>
        </Form>
      </Card>
    </div>
  );
  return renderForm(subject, record, "Forget this error?", content);
}

function renderForm({ member, path }: Subject, record: ErrorRecord, title: string, form: Child): Answer {
  const header = (
    <header class="error-head">
      <h1>{title}</h1>
      <p>
        <a href={path}>{oneLine(record.headline)}</a>
      </p>
    </header>
  );
  return render(member, { title, section: "Errors", header }, form);
}

const Cancel: FC<{ path: string }> = ({ path }) => (
  <a class="button" href={path}>
    Cancel
  </a>
);
