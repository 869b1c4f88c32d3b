import type { Child, FC } from "hono/jsx";
import { isWeak } from "../../../../core/errors/signature/sign.ts";
import type { StoredSession } from "../../../../core/journal/rows.ts";
import type { Neighbour } from "../../../../core/memory/lookup.ts";
import { listRecentFailures } from "../../../../core/memory/recollection.ts";
import { type ErrorRecord, getMemoryState } from "../../../../core/memory/record.ts";
import { printable, shorten } from "../../../../core/text/printable.ts";
import { errorPath, pathTo, sessionPath } from "../../../http/paths.ts";
import { readLatest } from "../../../services/journal/history.ts";
import { type ErrorDetails, listErrorSessions, readError } from "../../../services/memory/review.ts";
import { ErrorRuns } from "../ci/error-runs.tsx";
import { Card, Details, Facts, LabelledTime, Row, State, Time } from "../components.tsx";
import { formatCount, formatNumber, oneLine } from "../format.ts";
import { type Member, may } from "../member.tsx";
import { render } from "../shell.tsx";
import { Advice, FixBody } from "./fix-body.tsx";
import { FixCards, RetractedFixCards } from "./fix-card.tsx";
import { type Subject, tryPostgres } from "./subject.ts";
import { TIMELINE_EVENTS, Timeline } from "./timeline.tsx";
import { parseTrace, TraceView } from "./trace.tsx";

const ENDINGS = { replaced: "Replaced", retracted: "Retracted", outranked: "Never stored: another fix stood" };

const SESSIONS_LISTED = 10;
const TITLE_CHARS = 80;
const DIAGNOSIS_CHARS = 4_000;

export async function showError(subject: Subject): Promise<Response> {
  const { member, project, signature, path } = subject;
  const [details, events, sessions = []] = await Promise.all([
    readError(member, subject),
    tryPostgres(member, readLatest(member, { projectId: project.id, signature }, TIMELINE_EVENTS)),
    tryPostgres(member, listErrorSessions(member, subject, SESSIONS_LISTED)),
  ]);
  const { record, file, similar } = details;
  const { diagnosis } = record;
  const reading = parseTrace(details.text, signature);
  const { language, testName } = reading.error;
  const facts = {
    Sightings: formatNumber(record.seenCount),
    "Last seen": <Time at={record.lastSeenAt} />,
    "First seen": <Time at={record.firstSeenAt} />,
    "Found by": oneLine(record.firstSeenBy.email),
    Project: oneLine(project.name),
    File: file && <code>{oneLine(file)}</code>,
    Test: testName && oneLine(testName),
    Language: language,
    Signature: <code class="quiet">{signature}</code>,
  };
  const header = <Header subject={subject} details={details} />;
  const content = (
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
        <ErrorRuns ci={details.ci} />
        {diagnosis && (
          <Card title="Diagnosis" aside={<Details items={[oneLine(diagnosis.by.email), <Time at={diagnosis.at} />]} />}>
            <p class="prose">{printable(shorten(diagnosis.text, DIAGNOSIS_CHARS))}</p>
          </Card>
        )}
        <RuledOutCauses record={record} />
        <FixCards subject={subject} record={record} />
        <RetractedFixCards subject={subject} record={record} />
        <FailedFixes record={record} />
        <EarlierFixes record={record} />
        <SimilarErrors subject={subject} similar={similar} />
      </div>
      <div class="stack">
        <Card title="Details" id="about">
          <Facts facts={facts} />
        </Card>
        <Sessions member={member} sessions={sessions} />
        <Timeline member={member} events={events} />
        {may(member, "write") && (
          <a class="button danger" href={`${path}/forget`}>
            Forget this error…
          </a>
        )}
      </div>
    </div>
  );
  return render(member, { title: oneLine(record.headline, TITLE_CHARS), section: "Errors", header }, content);
}

const Header: FC<{ subject: Subject; details: ErrorDetails }> = ({ subject: { member, project }, details }) => {
  const { record, file } = details;
  const errors = <a href={pathTo(member, "/errors", { project: project.id })}>{oneLine(project.name)}</a>;
  const last = <LabelledTime label="last seen" at={record.lastSeenAt} />;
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

const RuledOutCauses: FC<{ record: ErrorRecord }> = ({ record: { ruledOut } }) => {
  const rows = (ruledOut ?? []).map(({ text, realCause, by, at }) => (
    <Row details={[oneLine(by.email), <Time at={at} />]}>
      <Advice text={realCause ? `${text}\nThe real cause: ${realCause}` : text} />
    </Row>
  ));
  return <ListCard title="Causes that were ruled out" look="rows past-fixes" rows={rows} />;
};

const FailedFixes: FC<{ record: ErrorRecord }> = ({ record }) => {
  const recent = listRecentFailures(record, Date.now());
  const rows = record.failedFixes.map((fix) => (
    <Row details={[oneLine(fix.by.email), <Time at={fix.at} />, !recent.includes(fix) && "Warning has lapsed"]}>
      <Advice text={fix.text} />
    </Row>
  ));
  const aside = <small>Agents are warned for a week</small>;
  return <ListCard title="Fixes that failed" aside={aside} look="rows past-fixes" rows={rows} />;
};

/** Those that have no card of their own. */
const EarlierFixes: FC<{ record: ErrorRecord }> = ({ record: { earlierFixes = [] } }) => {
  const listed = earlierFixes.filter(({ whole, retraction }) => !(whole && retraction));
  const rows = listed.map(({ text, whole, evidence, ended, by, at }) => (
    <Row details={[ENDINGS[ended], `${evidence} by ${oneLine(by.email)}`, <Time at={at} />, !whole && "Shortened"]}>
      {whole ? <FixBody fix={whole} /> : <Advice text={text} />}
    </Row>
  ));
  return <ListCard title="Earlier fixes" look="rows past-fixes" rows={rows} />;
};

const SimilarErrors: FC<{ subject: Subject; similar: Neighbour[] }> = ({ subject, similar }) => {
  const rows = similar.map(({ signature, file, record }) => (
    <Row
      details={[file && oneLine(file), formatCount(record.seenCount, "sighting"), <Time at={record.lastSeenAt} />]}
      end={<State state={getMemoryState(record)} />}
    >
      <a class="clamp" href={pathTo(subject.member, errorPath(subject.project.id, signature))}>
        {oneLine(record.headline)}
      </a>
    </Row>
  ));
  return <ListCard title="Similar errors" rows={rows} />;
};

const Sessions: FC<{ member: Member; sessions: StoredSession[] }> = ({ member, sessions }) => {
  const rows = sessions.map(({ id, title, status, author, created_at }) => (
    <Row details={[status, oneLine(author), <Time at={created_at} />]}>
      <a class="clamp" href={pathTo(member, sessionPath(id))}>
        {oneLine(title) || "Untitled"}
      </a>
    </Row>
  ));
  return <ListCard title="Sessions" rows={rows} />;
};

/** Most errors have nothing to list, and then the card is left out. */
const ListCard: FC<{ title: string; aside?: Child; look?: string; rows: Child[] }> = ({ title, aside, look, rows }) =>
  rows.length > 0 ? (
    <Card title={title} aside={aside}>
      <ul class={look ?? "rows"}>{rows}</ul>
    </Card>
  ) : null;
