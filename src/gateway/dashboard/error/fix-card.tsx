import type { FC } from "hono/jsx";
import { isTrusted } from "../../../core/memory/recollection.ts";
import { type ErrorRecord, type StoredFix, stateOf } from "../../../core/memory/record.ts";
import { may } from "../member.tsx";
import { Card, Empty, Facts } from "../parts/blocks.tsx";
import { Action } from "../parts/forms.tsx";
import { oneLine } from "../parts/one-line.ts";
import { Badge, Time } from "../parts/text.tsx";
import { FixBody } from "./fix-body.tsx";
import type { Subject } from "./subject.ts";

const COMMIT_CHARS = 12;

const EVIDENCE = {
  observed: { label: "Observed", meaning: "A relay watched the command fail, and pass after the change." },
  watched: { label: "Watched on a live page", meaning: "The error stopped after the change and a reload." },
  reported: { label: "Reported", meaning: "It rests on somebody's word, and not on a relay's proof." },
};

export const FixCard: FC<{ subject: Subject; record: ErrorRecord }> = ({ subject, record }) => {
  const { fix } = record;
  const mayWrite = may(subject.member, "write");
  if (!fix) {
    return (
      <Card title="Fix" id="fix">
        <Empty title="No fix yet">
          One is stored when an agent proves or reports it. {mayWrite && <a href={`${subject.path}/fix`}>Add a fix</a>}
        </Empty>
      </Card>
    );
  }
  const doubt = doubtAbout(record);
  const evidence = fix.evidence === "reported" && fix.watched !== undefined ? "watched" : fix.evidence;
  const { label, meaning } = EVIDENCE[evidence];
  const tone = evidence === "reported" || doubt ? "plain" : "good";
  return (
    <Card title="Fix" id="fix" aside={<Badge tone={tone}>{label}</Badge>}>
      {doubt && <p class={stateOf(record) === "anti_pattern" ? "problem" : "notice doubt"}>{doubt}</p>}
      <FixBody fix={fix} />
      <Facts
        facts={{
          Evidence: meaning,
          Page: fix.watched && oneLine(fix.watched),
          Author: (
            <>
              {oneLine(fix.by.email)}, <Time at={fix.at} />
            </>
          ),
          Command: fix.command && <code>{oneLine(fix.command)}</code>,
          "On commit": fix.commit && <code>{oneLine(fix.commit).slice(0, COMMIT_CHARS)}</code>,
          Kind: fix.kind === "action" && "An action, which each machine needs again.",
        }}
      />
      {mayWrite && <Actions subject={subject} record={record} fix={fix} />}
    </Card>
  );
};

function doubtAbout(record: ErrorRecord): string | undefined {
  if (isTrusted(record, Date.now())) return undefined;
  const state = stateOf(record);
  if (state === "anti_pattern") return "This fix did not hold. Agents are told not to apply it.";
  if (state === "unproven") return "The error came back once after this fix. Agents are told to check it first.";
  return "Somebody saw this fix fail in the last week, so it is not being offered.";
}

const Actions: FC<{ subject: Subject; record: ErrorRecord; fix: StoredFix }> = ({ subject, record, fix }) => {
  const { member, path } = subject;
  const { c } = member;
  const which = { fix: String(fix.at) };
  return (
    <footer class="line apart">
      <div class="line">
        <a class="button" href={`${path}/fix`}>
          Correct
        </a>
        <Action c={c} action={`${path}/retract`} send={which} look="danger">
          Retract
        </Action>
      </div>
      <div class="line">
        {!isTrusted(record, Date.now()) && (
          <Action c={c} action={`${path}/verdict`} send={{ ...which, held: "yes" }}>
            It held
          </Action>
        )}
        {stateOf(record) !== "anti_pattern" && (
          <Action c={c} action={`${path}/verdict`} send={{ ...which, held: "no" }}>
            It did not hold
          </Action>
        )}
      </div>
    </footer>
  );
};
