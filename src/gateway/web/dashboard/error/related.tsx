import type { FC } from "hono/jsx";
import type { StoredSession } from "../../../../core/journal/rows.ts";
import type { Neighbour } from "../../../../core/memory/lookup.ts";
import { listRecentFailures } from "../../../../core/memory/recollection.ts";
import { type ErrorRecord, getMemoryState } from "../../../../core/memory/record.ts";
import { errorPath, pathTo, sessionPath } from "../../../http/paths.ts";
import type { Member } from "../member.tsx";
import { Card, Row } from "../parts/blocks.tsx";
import { formatCount, oneLine, State, Time } from "../parts/text.tsx";
import { Advice } from "./fix-body.tsx";
import type { Subject } from "./subject.ts";

// Most errors have none of these, so a card with nothing to list is left out.

const ENDINGS = { replaced: "Replaced", retracted: "Retracted", outranked: "Never stored: another fix stood" };

export const FailedFixes: FC<{ record: ErrorRecord }> = ({ record }) => {
  if (record.failedFixes.length === 0) return null;
  const recent = listRecentFailures(record, Date.now());
  return (
    <Card title="Fixes that failed" aside={<small>Agents are warned for a week</small>}>
      <ul class="rows past-fixes">
        {record.failedFixes.map((fix) => (
          <Row details={[oneLine(fix.by.email), <Time at={fix.at} />, !recent.includes(fix) && "Warning has lapsed"]}>
            <Advice text={fix.text} />
          </Row>
        ))}
      </ul>
    </Card>
  );
};

export const RuledOutCauses: FC<{ record: ErrorRecord }> = ({ record: { ruledOut } }) =>
  ruledOut?.length ? (
    <Card title="Causes that were ruled out">
      <ul class="rows past-fixes">
        {ruledOut.map(({ text, realCause, by, at }) => (
          <Row details={[oneLine(by.email), <Time at={at} />]}>
            <Advice text={realCause ? `${text}\nThe real cause: ${realCause}` : text} />
          </Row>
        ))}
      </ul>
    </Card>
  ) : null;

export const EarlierFixes: FC<{ record: ErrorRecord }> = ({ record: { earlierFixes } }) =>
  earlierFixes?.length ? (
    <Card title="Earlier fixes">
      <ul class="rows past-fixes">
        {earlierFixes.map(({ text, evidence, ended, by, at }) => (
          <Row details={[ENDINGS[ended], `${evidence} by ${oneLine(by.email)}`, <Time at={at} />]}>
            <Advice text={text} />
          </Row>
        ))}
      </ul>
    </Card>
  ) : null;

export const SimilarErrors: FC<{ subject: Subject; similar: Neighbour[] }> = ({ subject, similar }) =>
  similar.length > 0 ? (
    <Card title="Similar errors">
      <ul class="rows">
        {similar.map(({ signature, file, record }) => (
          <Row
            details={[
              file && oneLine(file),
              formatCount(record.seenCount, "sighting"),
              <Time at={record.lastSeenAt} />,
            ]}
            end={<State state={getMemoryState(record)} />}
          >
            <a class="clamp" href={pathTo(subject.member, errorPath(subject.project.id, signature))}>
              {oneLine(record.headline)}
            </a>
          </Row>
        ))}
      </ul>
    </Card>
  ) : null;

export const Sessions: FC<{ member: Member; sessions: StoredSession[] }> = ({ member, sessions }) =>
  sessions.length > 0 ? (
    <Card title="Sessions">
      <ul class="rows">
        {sessions.map(({ id, title, status, author, created_at }) => (
          <Row details={[status, oneLine(author), <Time at={created_at} />]}>
            <a class="clamp" href={pathTo(member, sessionPath(id))}>
              {oneLine(title) || "Untitled"}
            </a>
          </Row>
        ))}
      </ul>
    </Card>
  ) : null;
