import type { FC } from "hono/jsx";
import type { History } from "../../../../core/ci/history.ts";
import { type ErrorRun, nameLine } from "../../../../core/ci/runs.ts";
import type { ErrorDetails } from "../../../services/memory/review.ts";
import { Badge, Card, Row, Time, type Tone } from "../components.tsx";
import { formatCount, oneLine } from "../format.ts";
import { Commit, NAME_CHARS } from "./lists.tsx";

const OPEN_RUNS = 6;

type Caption = { label: string; tone: Tone };

const STATUSES: Record<History["status"], Caption> = {
  failing: { label: "Failing", tone: "bad" },
  flaky: { label: "Flaky", tone: "warn" },
  fixed: { label: "Passing again", tone: "good" },
  seen: { label: "Seen", tone: "plain" },
  new: { label: "Never seen", tone: "plain" },
};

const RESULTS: Record<ErrorRun["result"], Caption> = {
  failed: { label: "Failed", tone: "bad" },
  retried: { label: "Passed on a retry", tone: "warn" },
  passed: { label: "Passed", tone: "good" },
  unknown: { label: "No result", tone: "plain" },
  skipped: { label: "Not run", tone: "plain" },
};

/** An error's history in CI. Nothing where CI reports nothing. */
export const ErrorRuns: FC<Pick<ErrorDetails, "ci">> = ({ ci }) => {
  const { history, runs = [] } = ci ?? {};
  if (!history && runs.length === 0) return null;
  const rows = runs.map((run) => (
    <Row details={[oneLine(run.jobName, NAME_CHARS), <Time at={run.at} />]} end={<Label {...RESULTS[run.result]} />}>
      <span>
        <Commit run={run} /> on {oneLine(nameLine(run), NAME_CHARS)}
      </span>
    </Row>
  ));
  return (
    <Card title="In CI" id="ci" aside={history && <Label {...STATUSES[history.status]} />}>
      {history && <p>{history.summary}</p>}
      {rows.length > 0 && <ul class={history ? "rows ruled" : "rows"}>{rows.slice(0, OPEN_RUNS)}</ul>}
      {rows.length > OPEN_RUNS && (
        <details class="earlier-runs">
          <summary class="quiet">Show {formatCount(rows.length - OPEN_RUNS, "earlier run")}</summary>
          <ul class="rows">{rows.slice(OPEN_RUNS)}</ul>
        </details>
      )}
    </Card>
  );
};

const Label: FC<Caption> = ({ label, tone }) => <Badge tone={tone}>{label}</Badge>;
