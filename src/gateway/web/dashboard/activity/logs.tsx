import type { Child, FC } from "hono/jsx";
import * as z from "zod";
import type { Observed, Reported, Sighted } from "../../../../core/memory/events.ts";
import { printable } from "../../../../core/text/printable.ts";
import { errorPath, logPath, pathTo } from "../../../http/paths.ts";
import { listFeedback, listLogs, type Outcome, type Position, requireLog } from "../../../services/journal/history.ts";
import { parseQuery } from "../../pages/session.ts";
import { Badge, Card, Details, Empty, Facts, Pager, Row, Time, type Tone } from "../components.tsx";
import { FixBody } from "../error/fix-body.tsx";
import { Trace } from "../error/trace.tsx";
import { formatCount, oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { Files, LISTS, PAGE_ROWS, Passage, readProjectNames, renderItem, renderList } from "./shared.tsx";

const HEADLINE_CHARS = 70;

const OUTCOMES: Record<Outcome, [string, Tone]> = {
  verified: ["Verified", "good"],
  worked: ["Worked", "good"],
  worked_modified: ["Worked, changed", "good"],
  failed: ["Fix failed", "bad"],
  unused: ["Not used", "plain"],
  diagnosis_wrong: ["Wrong cause", "warn"],
};

const ANSWERED_BY: Record<Sighted["engine"], string> = {
  memory: "From memory",
  rules: "By a rule",
  model: "By a model",
  evidence: "Evidence only",
};

const After = z.object({
  after: z
    .string()
    .regex(/^\d{1,14}-log_\w{1,64}$/, "this is no place in the list")
    .transform((text): Position => ({ at: new Date(Number.parseInt(text, 10)), id: text.slice(text.indexOf("-") + 1) }))
    .optional(),
});

export function showLogs(member: Member): Promise<Response> {
  const empty = (
    <Empty title="No debug logs">
      Each <code>debug_error</code> call and each failure under <code>dejabug run</code> leaves one, with how it turned
      out.
    </Empty>
  );
  return showPagedList(member, "Debug logs", listLogs, empty, (item, project) => {
    const { id, at, headline, author, engine, isFromRun, filesRead, outcome } = item;
    const read = filesRead.length > 0 && `${formatCount(filesRead.length, "file")} read`;
    const details = [
      <Time at={at} />,
      project,
      oneLine(author),
      isFromRun ? "Seen in a run" : ANSWERED_BY[engine],
      read,
    ];
    return (
      <Row details={details} end={<OutcomeBadge outcome={outcome} isFromRun={isFromRun} />}>
        <a class="clamp" href={pathTo(member, logPath(id))}>
          {oneLine(headline) || "An error"}
        </a>
      </Row>
    );
  });
}

export function showFeedback(member: Member): Promise<Response> {
  const empty = (
    <Empty title="No feedback">
      When an agent reports an outcome, it can say what would have made the answer more useful.
    </Empty>
  );
  return showPagedList(member, "Tool feedback", listFeedback, empty, (item, project) => {
    const { id, at, text, headline, author, outcome } = item;
    const log = <a href={pathTo(member, logPath(id))}>{oneLine(headline ?? "", HEADLINE_CHARS) || "Its log"}</a>;
    return (
      <Row details={[<Time at={at} />, project, oneLine(author), log]} end={<OutcomeBadge outcome={outcome} />}>
        <p class="prose">{printable(text)}</p>
      </Row>
    );
  });
}

/** The page that the URL asks for, with links to the first and the next. */
async function showPagedList<Item extends Position & { projectId: string }>(
  member: Member,
  title: keyof typeof LISTS,
  list: (member: Member, after: Position | undefined, limit: number) => Promise<Item[]>,
  empty: Child,
  renderRow: (item: Item, project: string | undefined) => Child,
): Promise<Response> {
  const { after } = parseQuery(After, member.c);
  const [found, projects] = await Promise.all([list(member, after, PAGE_ROWS + 1), readProjectNames(member)]);
  const rows = found.slice(0, PAGE_ROWS).map((item) => renderRow(item, projects.get(item.projectId)));
  const last = found.length > PAGE_ROWS ? found[PAGE_ROWS - 1] : undefined;
  const next = last && pathTo(member, LISTS[title], { after: `${last.at.getTime()}-${last.id}` });
  const card = <Card>{rows.length === 0 ? empty : <ul class="rows">{rows}</ul>}</Card>;
  return renderList(member, title, [card, <Pager first={after && pathTo(member, LISTS[title])} next={next} />]);
}

export async function showLog(member: Member): Promise<Response> {
  const found = await requireLog(member, member.c.req.param("id") ?? "");
  const { sighting, reports, proof, isFromRun, projectId, signature, filesRead } = found;
  const title = oneLine(found.headline) || "An error";
  const project = (await readProjectNames(member)).get(projectId);
  const facts = {
    Outcome: <OutcomeBadge outcome={found.outcome} isFromRun={isFromRun} />,
    When: <Time at={found.at} />,
    Who: oneLine(found.author),
    Answer: isFromRun ? "None. It was seen in a run's output" : ANSWERED_BY[found.engine],
    Command: sighting.reproCommand && <code>{printable(sighting.reproCommand)}</code>,
    Memory: <a href={pathTo(member, errorPath(projectId, signature))}>All about this error</a>,
  };
  const content = (
    <div class="columns">
      <div class="stack">
        <Card title="The error">
          <Trace text={sighting.text} />
          <Passage name="What was expected" text={sighting.expected} />
        </Card>
        {!isFromRun && <Answer sighting={sighting} />}
        {reports.map((reported) => (
          <Report reported={reported} />
        ))}
        {proof && <Proof proof={proof} />}
      </div>
      <div class="stack">
        <Card>
          <Facts facts={facts} />
        </Card>
        <Card title="Files read">
          {filesRead.length > 0 ? <Files files={filesRead} /> : <p class="quiet">None.</p>}
        </Card>
      </div>
    </div>
  );
  return renderItem(member, { list: "Debug logs", project, title }, content);
}

const Answer: FC<{ sighting: Sighted }> = ({ sighting: { rootCause, offered } }) => (
  <Card title="The answer">
    <Passage name="Cause" text={rootCause} />
    {offered.map((fix, at) => (
      <div>
        <small>Fix {at + 1}</small>
        <FixBody fix={fix} />
      </div>
    ))}
    {!rootCause && offered.length === 0 && <p class="quiet">It named no cause and offered no fix.</p>}
  </Card>
);

const Report: FC<{ reported: Reported }> = ({ reported: { report, by, at } }) => (
  <Card title="Reported" aside={<OutcomeBadge outcome={report.result} />}>
    <Details items={[<Time at={at} />, oneLine(by.email), report.fixRank && `Fix ${report.fixRank}`]} />
    <Passage name="What was applied" text={report.finalFix} />
    <Passage name={report.result === "diagnosis_wrong" ? "The real cause" : "What fixed it"} text={report.actualFix} />
    <Passage name="The error afterwards" text={report.newError} />
    <Passage name="Feedback" text={report.toolFeedback} />
  </Card>
);

const Proof: FC<{ proof: Observed }> = ({ proof: { fix, by, at } }) => (
  <Card title="The change after which it passed" aside={<OutcomeBadge outcome="verified" />}>
    <Details items={[<Time at={at} />, oneLine(by.email), <code>{oneLine(fix.command)}</code>]} />
    <FixBody fix={fix} />
  </Card>
);

/** A run gets no answer, so nobody can report an outcome for it. */
const OutcomeBadge: FC<{ outcome: Outcome | null; isFromRun?: boolean }> = ({ outcome, isFromRun }) =>
  outcome ? (
    <Badge tone={OUTCOMES[outcome][1]}>{OUTCOMES[outcome][0]}</Badge>
  ) : (
    <small>{isFromRun ? "No fix proved" : "No outcome"}</small>
  );
