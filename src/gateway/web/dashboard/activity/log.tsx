import type { FC } from "hono/jsx";
import type { Reported, Sighted } from "../../../../core/memory/events.ts";
import { printable } from "../../../../core/text/printable.ts";
import { errorPath, pathTo } from "../../../http/paths.ts";
import { requireLog } from "../../../services/journal/history.ts";
import { FixBody } from "../error/fix-body.tsx";
import { Trace } from "../error/trace.tsx";
import { asMember } from "../member.tsx";
import { Card, Details, Facts } from "../parts/blocks.tsx";
import { oneLine, Time } from "../parts/text.tsx";
import { render } from "../shell.tsx";
import { ANSWERED_BY, Files, OutcomeBadge, Passage, readProjectNames } from "./shared.tsx";

export const log = asMember("read", async (member) => {
  const found = await requireLog(member, member.c.req.param("id") ?? "");
  const { sighting, reports, projectId, signature, filesRead } = found;
  const title = oneLine(found.headline) || "An error";
  const header = (
    <div>
      <Details
        items={[<a href={pathTo(member, "/logs")}>Debug logs</a>, (await readProjectNames(member)).get(projectId)]}
      />
      <h1>{title}</h1>
    </div>
  );
  const facts = {
    Outcome: <OutcomeBadge outcome={found.outcome} />,
    When: <Time at={found.at} />,
    Who: oneLine(found.author),
    Answer: sighting.isFromRun ? "None. It was seen in a run's output" : ANSWERED_BY[found.engine],
    Command: sighting.reproCommand && <code>{printable(sighting.reproCommand)}</code>,
    Memory: <a href={pathTo(member, errorPath(projectId, signature))}>All about this error</a>,
  };
  return render(
    member,
    { title, section: "Activity", header },
    <div class="columns">
      <div class="stack">
        <Card title="The error">
          <Trace text={sighting.text} />
          <Passage name="What was expected" text={sighting.expected} />
        </Card>
        {!sighting.isFromRun && <Answer sighting={sighting} />}
        {reports.map((reported) => (
          <Report reported={reported} />
        ))}
      </div>
      <div class="stack">
        <Card>
          <Facts facts={facts} />
        </Card>
        <Card title="Files read">
          {filesRead.length > 0 ? <Files files={filesRead} /> : <p class="quiet">None.</p>}
        </Card>
      </div>
    </div>,
  );
});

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
