import type { FC } from "hono/jsx";
import { buildHistory, type HistoryEntry } from "../../../../core/journal/history.ts";
import type { MemoryEvent } from "../../../../core/memory/events.ts";
import { logPath, pathTo, sessionPath } from "../../../http/paths.ts";
import { Card, Details, Empty, Time, type Tone } from "../components.tsx";
import { formatCount, oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { groupAdjacent } from "./runs.ts";

export const TIMELINE_EVENTS = 50;
const OPEN_ENTRIES = 12;

type Caption = [title: string, tone: Tone];

const BY_KIND: Record<HistoryEntry["kind"], Caption> = {
  debug_error: ["Debugged", "plain"],
  debug_investigate: ["Investigated", "plain"],
  debug_verify: ["Verification was inconclusive", "plain"],
  report_outcome: ["Outcome reported", "plain"],
  run: ["A run failed", "plain"],
  session: ["Session opened", "plain"],
  watched: ["Stopped on a live page", "good"],
  retracted: ["Fix retracted", "warn"],
  restored: ["Fix restored", "good"],
  corrected: ["Fix written by hand", "good"],
  judged: ["Fix judged", "plain"],
};

/** Where the result says more than the kind. */
const BY_RESULT = new Map<string, Caption>([
  ["debug_verify verified", ["Verified, and no fix stored", "plain"]],
  ["debug_verify still_failing", ["Run again: still failing", "bad"]],
  ["debug_verify different_error", ["Run again: a different error", "warn"]],
  ["report_outcome failed", ["A fix failed", "bad"]],
  ["report_outcome unused", ["Answer not used", "plain"]],
  ["report_outcome diagnosis_wrong", ["Diagnosis was wrong", "bad"]],
  ["session worked", ["A session's fix worked", "good"]],
  ["session failed", ["A session's fix failed", "bad"]],
  ["judged worked", ["Said that the fix held", "good"]],
  ["judged failed", ["Said that the fix did not hold", "bad"]],
]);

function chooseCaption({ kind, result, fix, failed_fix }: HistoryEntry): Caption {
  if (kind === "debug_verify" && fix) return ["Fix proved", "good"];
  if (kind === "report_outcome" && fix) return [failed_fix ? "One fix failed, another held" : "Fix reported", "good"];
  return BY_RESULT.get(`${kind} ${result}`) ?? BY_KIND[kind];
}

/** `events` is undefined when they could not be read. */
export const Timeline: FC<{ member: Member; events: MemoryEvent[] | undefined }> = ({ member, events }) => {
  const entries = buildHistory(events ?? []).reverse();
  const runs = groupAdjacent(entries, (entry) => JSON.stringify({ ...entry, date: undefined }));
  const items = runs.map((run) => <Entry member={member} entry={run[0]} times={run.length} />);
  return (
    <Card title="Timeline" aside={events?.length === TIMELINE_EVENTS && <small>Latest {TIMELINE_EVENTS}</small>}>
      {items.length > 0 ? (
        <ol class="timeline">{items.slice(0, OPEN_ENTRIES)}</ol>
      ) : (
        <Empty title="The timeline cannot be read just now">The rest of this page is up to date. Reload shortly.</Empty>
      )}
      {items.length > OPEN_ENTRIES && (
        <details>
          <summary class="quiet">Show {formatCount(items.length - OPEN_ENTRIES, "earlier event")}</summary>
          <ol class="timeline">{items.slice(OPEN_ENTRIES)}</ol>
        </details>
      )}
    </Card>
  );
};

const Entry: FC<{ member: Member; entry: HistoryEntry; times: number }> = ({ member, entry, times }) => {
  const { author, date, command, debug_log_id: logId, session_id: sessionId } = entry;
  const [title, tone] = chooseCaption(entry);
  const path = logId ? logPath(logId) : sessionId && sessionPath(sessionId);
  return (
    <li class={tone}>
      <div class="subject">
        {path ? <a href={pathTo(member, path)}>{title}</a> : title} {times > 1 && <small>{times} times</small>}
      </div>
      {command && <code class="clamp">{oneLine(command)}</code>}
      <Details items={[oneLine(author), <Time at={new Date(date)} />]} />
    </li>
  );
};
