import type { FC } from "hono/jsx";
import type { DayCounts } from "../../../services/search/errors.ts";
import { formatCount, formatNumber } from "../parts/text.tsx";

const PLOT = { height: 200, labels: 22, leastBar: 2 };
const DAYS_PER_LABEL = 7;
/** Of a day's width: where each series' bar starts, and how wide it is. */
const BARS = { errors: 0.12, fixes: 0.52, width: 0.36 };

const dates = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const formatDay = (day: number): string => dates.format(day * 86_400_000);

/** Widths are percentages and there is no viewBox, so on a phone the bars narrow and the text keeps its size. */
export const Chart: FC<{ days: DayCounts[] }> = ({ days }) => {
  const top = 2 * roundUp(Math.max(...days.flatMap(({ errors, fixes }) => [errors, fixes])) / 2);
  const across = (at: number): string => `${((100 * at) / days.length).toFixed(2)}%`;
  const scale = (count: number): number => Math.round((PLOT.height * count) / top);
  const bar = (series: "errors" | "fixes", count: number, at: number) => {
    const height = Math.max(scale(count), PLOT.leastBar);
    const place = { x: across(at + BARS[series]), y: PLOT.height - height, width: across(BARS.width), height };
    return count > 0 && <rect class={`of-${series}`} {...place} rx="1" />;
  };
  return (
    <div class="chart">
      <svg role="img" width="100%" height={PLOT.height + PLOT.labels}>
        <title>{`New errors and fixes on each of the last ${days.length} days. The table below has the figures.`}</title>
        {[0, top / 2, top].map((count) => {
          const y = PLOT.height - scale(count) + 0.5;
          return (
            <>
              <line x1="0" x2="100%" y1={y} y2={y} />
              <text x="-6" y={y + 4} text-anchor="end">
                {compact.format(count)}
              </text>
            </>
          );
        })}
        {days.map(({ day, errors, fixes }, at) => (
          <g>
            <title>{`${formatDay(day)}: ${formatCount(errors, "new error")}, ${formatCount(fixes, "fix", "fixes")}`}</title>
            <rect class="day" x={across(at)} width={across(1)} height={PLOT.height} />
            {bar("errors", errors, at)}
            {bar("fixes", fixes, at)}
            {(days.length - 1 - at) % DAYS_PER_LABEL === 0 && (
              <text x={across(at + 0.5)} y={PLOT.height + PLOT.labels - 4} text-anchor="middle">
                {formatDay(day)}
              </text>
            )}
          </g>
        ))}
      </svg>
      <Table days={days} />
    </div>
  );
};

const Table: FC<{ days: DayCounts[] }> = ({ days }) => (
  <details>
    <summary class="quiet">Show as a table</summary>
    <table>
      <thead>
        <tr>
          <th scope="col">Day (UTC)</th>
          <th scope="col">New errors</th>
          <th scope="col">Fixes</th>
        </tr>
      </thead>
      <tbody>
        {days.toReversed().map(({ day, errors, fixes }) => (
          <tr>
            <th scope="row">{formatDay(day)}</th>
            <td>{formatNumber(errors)}</td>
            <td>{formatNumber(fixes)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  </details>
);

/** To a whole number with one significant digit, and at least 2. */
function roundUp(value: number): number {
  const least = Math.max(value, 2);
  const unit = 10 ** Math.floor(Math.log10(least));
  return Math.ceil(least / unit) * unit;
}
