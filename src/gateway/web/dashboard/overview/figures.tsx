import type { FC } from "hono/jsx";
import { percent } from "../../../../core/journal/stats.ts";
import { type LimitUsage, type Period, parseLimit } from "../../../../core/limits.ts";
import type { DayCounts } from "../../../services/search/errors.ts";
import { Card } from "../parts/blocks.tsx";
import { Badge, formatCount, formatNumber, Time } from "../parts/text.tsx";
import { Chart } from "./chart.tsx";

const PERIOD_NAMES: Record<Period, string> = { daily: "Today", monthly: "This month" };

function sumDays(days: DayCounts[], of: keyof DayCounts): number {
  return days.reduce((sum, day) => sum + day[of], 0);
}

export const OverTime: FC<{ days: DayCounts[] }> = ({ days }) => (
  <Card title="Errors and fixes" aside={<small>{days.length} days</small>}>
    <p class="legend">
      <span class="of-errors">{formatCount(sumDays(days, "errors"), "new error")}</span>{" "}
      <span class="of-fixes">{formatCount(sumDays(days, "fixes"), "fix", "fixes")}</span>
    </p>
    <Chart days={days} />
  </Card>
);

export const MemoryHits: FC<{ days: DayCounts[] }> = ({ days }) => {
  const [hits, answers] = [sumDays(days, "fromMemory"), sumDays(days, "answers")];
  return (
    <Card title="Memory had the answer" aside={<small>{days.length} days</small>}>
      {answers > 0 && <p class="share">{percent(hits, answers)}%</p>}
      <p class="quiet">
        {answers > 0 ? `Memory answered ${formatNumber(hits)} of ${formatNumber(answers)} ` : "There were no "}
        <code>debug_error</code> {answers === 1 ? "call" : "calls"}. Lookups store nothing, so they are not counted.
      </p>
    </Card>
  );
};

export const Usage: FC<{ standings: LimitUsage[] }> = ({ standings }) => (
  <Card title="Usage">
    {standings.map((standing) => (
      <PeriodUsage standing={standing} />
    ))}
    <p class="quiet">
      Only <code>debug_error</code> answers count.
    </p>
  </Card>
);

const PeriodUsage: FC<{ standing: LimitUsage }> = ({ standing: { period, used, resets_at, limit: notation } }) => {
  const limit = parseLimit(notation);
  const isReached = limit !== undefined && used >= limit.answers;
  return (
    <div class="use">
      <p class="line apart">
        <span>
          {PERIOD_NAMES[period]} {isReached && <Badge tone={limit.isSoft ? "warn" : "bad"}>Limit reached</Badge>}
        </span>{" "}
        <span>
          <strong>{formatNumber(used)}</strong>{" "}
          {limit ? `of ${formatNumber(limit.answers)}` : <small>with no limit</small>}
        </span>
      </p>
      {limit && (
        <>
          <svg class="gauge" width="100%" height="6" aria-hidden="true">
            <rect width={`${isReached ? 100 : percent(used, limit.answers)}%`} height="6" />
          </svg>
          <p class="quiet">
            {limit.isSoft && "A soft limit, which refuses nothing. "}Resets <Time at={new Date(resets_at)} />
          </p>
        </>
      )}
    </div>
  );
};
