import type { FC } from "hono/jsx";
import { buildDiff } from "../../../../core/memory/advice.ts";
import { withoutProofWords } from "../../../../core/memory/observation.ts";
import type { ErrorRecord } from "../../../../core/memory/record.ts";
import type { StoredFix } from "../../../../core/memory/stored-fixes.ts";
import { printable } from "../../../../core/text/printable.ts";
import { Form, Problem, Submit } from "../../pages/layout.tsx";
import type { LongForm } from "../../pages/session.ts";
import { Card } from "../parts/blocks.tsx";
import { Select } from "../parts/forms.tsx";
import { formatNumber, oneLine } from "../parts/text.tsx";
import { render } from "../shell.tsx";
import { FixBody } from "./fix-body.tsx";
import type { Subject } from "./subject.ts";

/** A report's limit for the words, and room for any diff that a relay proved. */
export const FIX_CHARS = { text: 4_000, diff: 8_000 };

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

export function showFixForm(
  subject: Subject,
  record: ErrorRecord,
  fix: StoredFix | undefined,
  refused?: Refused,
): Response | Promise<Response> {
  const { member, path } = subject;
  // A correction has not been watched, and must not say that it was.
  const words = fix && withoutProofWords(fix.text);
  const { text, diff, kind } = refused?.typed ?? { text: words, diff: fix && buildDiff(fix), kind: fix?.kind };
  const title = fix ? "Correct the fix" : "Add a fix";
  return render(
    member,
    { title, section: "Errors", header: <Header title={title} path={path} record={record} /> },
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
          <Select
            label="Kind"
            name="kind"
            value={kind}
            options={[
              ["code", "A change to the code"],
              ["action", "An action on each machine, such as an install"],
            ]}
          />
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
    </div>,
  );
}

export function showForgetForm({ member, path }: Subject, record: ErrorRecord): Response | Promise<Response> {
  const title = "Forget this error?";
  return render(
    member,
    { title, section: "Errors", header: <Header title={title} path={path} record={record} /> },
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
    </div>,
  );
}

const Header: FC<{ title: string; path: string; record: ErrorRecord }> = ({ title, path, record }) => (
  <header class="error-head">
    <h1>{title}</h1>
    <p>
      <a href={path}>{oneLine(record.headline)}</a>
    </p>
  </header>
);

const Cancel: FC<{ path: string }> = ({ path }) => (
  <a class="button" href={path}>
    Cancel
  </a>
);
