import type { Child, FC } from "hono/jsx";
import { type FixOrigin, nameLine } from "../../../../core/ci/runs.ts";
import { isTrusted, rankFixes } from "../../../../core/memory/recollection.ts";
import type { ErrorRecord } from "../../../../core/memory/record.ts";
import { findObstacle, listRetractedFixes, type RetractedFix } from "../../../../core/memory/restoring.ts";
import { fixState, type StoredFix } from "../../../../core/memory/stored-fixes.ts";
import { Commit } from "../ci/lists.tsx";
import { Action, Badge, Card, Empty, Facts, State, Time } from "../components.tsx";
import { oneLine } from "../format.ts";
import { may } from "../member.tsx";
import { FixBody } from "./fix-body.tsx";
import type { Subject } from "./subject.ts";

const COMMIT_CHARS = 12;
const COMMITS_SHOWN = 10;

const EVIDENCE = {
  controlled: {
    label: "Observed, with a control",
    meaning: "A relay ran the command without the change and with it. It passed only with it, and each hunk is needed.",
  },
  observed: {
    label: "Observed",
    meaning: "A relay watched the command fail, and pass after the change. No control was run.",
  },
  ci: { label: "Observed in CI", meaning: "CI saw the command fail, and pass after the change. No control was run." },
  watched: { label: "Watched on a live page", meaning: "The error stopped after the change and a reload." },
  reported: { label: "Reported", meaning: "It rests on somebody's word, and not on a relay's proof." },
};

/** A card for each of the error's fixes, best first. */
export const FixCards: FC<{ subject: Subject; record: ErrorRecord }> = ({ subject, record }) => {
  const fixes = rankFixes(record, Date.now());
  if (fixes.length === 0) {
    return (
      <Card title="Fix" id="fix">
        <Empty title={record.earlierFixes ? "No fix is offered" : "No fix yet"}>
          One is stored when an agent proves or reports it.{" "}
          {may(subject.member, "write") && <a href={`${subject.path}/fix`}>Add a fix</a>}
        </Empty>
      </Card>
    );
  }
  return (
    <>
      {fixes.map((fix, index) => (
        <FixCard subject={subject} record={record} fix={fix} index={index} />
      ))}
    </>
  );
};

interface FixProps {
  subject: Subject;
  record: ErrorRecord;
  fix: StoredFix;
  /** Its place among the error's fixes. */
  index: number;
}

const FixCard: FC<FixProps> = (props) => {
  const { subject, record, fix, index } = props;
  const doubt = describeDoubt(record, fix);
  const evidence = classifyEvidence(fix);
  const tone = evidence === "reported" || doubt ? "plain" : "good";
  const [title, id] = index === 0 ? ["Fix", "fix"] : ["Another fix", `fix-${index + 1}`];
  return (
    <Card title={title} id={id} aside={<Badge tone={tone}>{EVIDENCE[evidence].label}</Badge>}>
      {index === 1 && (
        <p class="quiet">One error can have several causes. An agent gets first the fix that fits its checkout.</p>
      )}
      {doubt && <p class={fixState(fix) === "anti_pattern" ? "problem" : "notice doubt"}>{doubt}</p>}
      <FixBody fix={fix} />
      <Facts facts={listFacts(fix)} />
      {may(subject.member, "write") && <Actions {...props} />}
    </Card>
  );
};

/** A card for each fix that was retracted, the latest first. */
export const RetractedFixCards: FC<{ subject: Subject; record: ErrorRecord }> = (props) => (
  <>
    {listRetractedFixes(props.record).map((retracted) => (
      <RetractedFixCard {...props} {...retracted} />
    ))}
  </>
);

const RetractedFixCard: FC<Omit<FixProps, "index"> & RetractedFix> = ({ subject, record, fix, retraction }) => {
  const { member, path } = subject;
  const obstacle = findObstacle(record, fix);
  const facts = { ...listFacts(fix), "State before": <State state={fixState(fix)} /> };
  return (
    <Card title="Retracted fix" aside={<Badge>{EVIDENCE[classifyEvidence(fix)].label}</Badge>}>
      <p class="notice doubt">
        Retracted by {formatAuthor(retraction)}. {obstacle ?? "It is not offered to agents."}
      </p>
      <div class="past-fixes">
        <FixBody fix={fix} />
      </div>
      <Facts facts={facts} />
      {may(member, "write") && !obstacle && (
        <footer class="line">
          <Action c={member.c} action={`${path}/restore`} send={{ fix: String(fix.at) }}>
            Restore
          </Action>
        </footer>
      )}
    </Card>
  );
};

function classifyEvidence({ evidence, watched, controlled, ci }: StoredFix): keyof typeof EVIDENCE {
  if (evidence === "reported" && watched !== undefined) return "watched";
  if (controlled) return "controlled";
  return ci ? "ci" : evidence;
}

function listFacts(fix: StoredFix): Record<string, Child> {
  return {
    Evidence: EVIDENCE[classifyEvidence(fix)].meaning,
    Page: fix.watched && oneLine(fix.watched),
    Author: formatAuthor(fix),
    "Restored by": fix.restored && formatAuthor(fix.restored),
    Command: fix.command && <code>{oneLine(fix.command)}</code>,
    "From CI": fix.ci && <Origin origin={fix.ci} />,
    "On commit": !fix.ci && fix.commit && <code>{oneLine(fix.commit).slice(0, COMMIT_CHARS)}</code>,
    Kind: fix.kind === "action" && "An action, which each machine needs again.",
  };
}

const Origin: FC<{ origin: FixOrigin }> = ({ origin }) => (
  <>
    {origin.commits.slice(-COMMITS_SHOWN).map((commit) => [<Commit run={{ commit, url: origin.url }} />, " "])}
    on {oneLine(nameLine(origin))}
    {!origin.isDefault && ". CI has not seen it on the default branch."}
  </>
);

function formatAuthor({ by, at }: Pick<StoredFix, "by" | "at">): Child {
  return [`${oneLine(by.email)}, `, <Time at={at} />];
}

function describeDoubt(record: ErrorRecord, fix: StoredFix): string | undefined {
  if (isTrusted(record, Date.now(), [fix])) return undefined;
  const state = fixState(fix);
  if (state === "anti_pattern") return "This fix did not hold. Agents are told not to apply it.";
  if (state === "unproven" && fix.evidence === "observed")
    return "The error came back beside this fix, perhaps from another cause. Checkouts that lack it still get it.";
  if (state === "unproven") return "The error came back once after this fix. Agents are told to check it first.";
  return "Somebody saw this fix fail in the last week, so it is not being offered.";
}

const Actions: FC<FixProps> = ({ subject, record, fix, index }) => {
  const { member, path } = subject;
  const { c } = member;
  const which = { fix: String(fix.at) };
  return (
    <footer class="line apart">
      <div class="line">
        <a class="button" href={index === 0 && fix === record.fix ? `${path}/fix` : `${path}/fix?fix=${fix.at}`}>
          Correct
        </a>
        <Action c={c} action={`${path}/retract`} send={which} look="danger">
          Retract
        </Action>
      </div>
      <div class="line">
        {!isTrusted(record, Date.now(), [fix]) && (
          <Action c={c} action={`${path}/verdict`} send={{ ...which, held: "yes" }}>
            It held
          </Action>
        )}
        {fixState(fix) !== "anti_pattern" && (
          <Action c={c} action={`${path}/verdict`} send={{ ...which, held: "no" }}>
            It did not hold
          </Action>
        )}
      </div>
    </footer>
  );
};
