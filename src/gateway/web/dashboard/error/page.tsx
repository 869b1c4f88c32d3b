import type { FC } from "hono/jsx";
import { isWeak } from "../../../../core/errors/signature/sign.ts";
import { getMemoryState } from "../../../../core/memory/record.ts";
import { printable, shorten } from "../../../../core/text/printable.ts";
import { pathTo } from "../../../http/paths.ts";
import { readLatest } from "../../../services/journal/history.ts";
import { type Dossier, listErrorSessions, readError } from "../../../services/memory/review.ts";
import { may } from "../member.tsx";
import { Card, Details, Facts } from "../parts/blocks.tsx";
import { formatCount, formatNumber, oneLine, State, Time } from "../parts/text.tsx";
import { render } from "../shell.tsx";
import { FixCards } from "./fix-card.tsx";
import { EarlierFixes, FailedFixes, RuledOutCauses, Sessions, SimilarErrors } from "./related.tsx";
import { type Subject, tryPostgres } from "./subject.ts";
import { TIMELINE_EVENTS, Timeline } from "./timeline.tsx";
import { parseTrace, TraceView } from "./trace.tsx";

const SESSIONS_LISTED = 10;
const TITLE_CHARS = 80;
const DIAGNOSIS_CHARS = 4_000;

export async function showError(subject: Subject): Promise<Response> {
  const { member, project, signature, path } = subject;
  const [dossier, events, sessions = []] = await Promise.all([
    readError(member, subject),
    tryPostgres(member, readLatest(member, { projectId: project.id, signature }, TIMELINE_EVENTS)),
    tryPostgres(member, listErrorSessions(member, subject, SESSIONS_LISTED)),
  ]);
  const { record, file, similar } = dossier;
  const { diagnosis } = record;
  const reading = parseTrace(dossier.text, signature);
  const { language, testName } = reading.error;
  const header = <Header subject={subject} dossier={dossier} />;
  return render(
    member,
    { title: oneLine(record.headline, TITLE_CHARS), section: "Errors", header },
    <div class="columns">
      <div class="stack">
        {isWeak(signature) && (
          <p class="notice" id="weak">
            This text would not tell two bugs apart, so several may be counted here. Agents get its fixes only as those
            of a similar error. {reading.error.weakness}
          </p>
        )}
        <Card title="Trace">
          <TraceView {...reading} />
        </Card>
        {diagnosis && (
          <Card title="Diagnosis" aside={<Details items={[oneLine(diagnosis.by.email), <Time at={diagnosis.at} />]} />}>
            <p class="prose">{printable(shorten(diagnosis.text, DIAGNOSIS_CHARS))}</p>
          </Card>
        )}
        <RuledOutCauses record={record} />
        <FixCards subject={subject} record={record} />
        <FailedFixes record={record} />
        <EarlierFixes record={record} />
        <SimilarErrors subject={subject} similar={similar} />
      </div>
      <div class="stack">
        <Card title="Details" id="about">
          <Facts
            facts={{
              Sightings: formatNumber(record.seenCount),
              "Last seen": <Time at={record.lastSeenAt} />,
              "First seen": <Time at={record.firstSeenAt} />,
              "Found by": oneLine(record.firstSeenBy.email),
              Project: oneLine(project.name),
              File: file && <code>{oneLine(file)}</code>,
              Test: testName && oneLine(testName),
              Language: language,
              Signature: <code class="quiet">{signature}</code>,
            }}
          />
        </Card>
        <Sessions member={member} sessions={sessions} />
        <Timeline member={member} events={events} />
        {may(member, "write") && (
          <a class="button danger" href={`${path}/forget`}>
            Forget this error…
          </a>
        )}
      </div>
    </div>,
  );
}

const Header: FC<{ subject: Subject; dossier: Dossier }> = ({ subject: { member, project }, dossier }) => {
  const { record, file } = dossier;
  const errors = <a href={pathTo(member, "/errors", { project: project.id })}>{oneLine(project.name)}</a>;
  const last = (
    <>
      last seen <Time at={record.lastSeenAt} />
    </>
  );
  return (
    <header class="error-head">
      <h1>{oneLine(record.headline)}</h1>
      <div class="line">
        <State state={getMemoryState(record)} />
        <Details items={[errors, file && oneLine(file), formatCount(record.seenCount, "sighting"), last]} />
      </div>
    </header>
  );
};
