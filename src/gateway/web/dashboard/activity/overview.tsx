import type { FC, PropsWithChildren } from "hono/jsx";
import { percent } from "../../../../core/journal/stats.ts";
import { DAY_MS, type LimitUsage, type Period, parseLimit } from "../../../../core/limits.ts";
import { withoutProofWords } from "../../../../core/memory/observation.ts";
import { errorPath, pathTo } from "../../../http/paths.ts";
import { readCiState } from "../../../services/search/ci.ts";
import { type DayCounts, type ReturningError, readOverview, surveyProjects } from "../../../services/search/errors.ts";
import { readStorage } from "../../../services/storage.ts";
import { CiLists } from "../ci/lists.tsx";
import { Action, Badge, Card, Details, Empty, State, Time } from "../components.tsx";
import { Connect, renderUnfinishedSteps } from "../connect.tsx";
import { FixBody } from "../error/fix-body.tsx";
import { ErrorRows, Headline, Incomplete, listDetails, type ShownError, withProjects } from "../error-list.tsx";
import { formatCount, formatNumber, oneLine } from "../format.ts";
import { type Member, may } from "../member.tsx";
import { render } from "../shell.tsx";
import { StorageUse } from "../storage-use.tsx";

const PLOT = { height: 200, labels: 22, leastBar: 2 };
const DAYS_PER_LABEL = 7;
/** Of a day's width: where each series' bar starts, and how wide it is. */
const BARS = { errors: 0.12, fixes: 0.52, width: 0.36 };

const dates = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const formatDay = (day: number): string => dates.format(day * DAY_MS);

const PERIOD_NAMES: Record<Period, string> = { daily: "Today", monthly: "This month" };

const LABEL_CHARS = 80;
const CI_ROWS_SHOWN = 5;

type ShownFix = NonNullable<ReturningError["fix"]>;

const HEADING = { title: "Overview", section: "Overview" } as const;

export async function showOverview(member: Member): Promise<Response> {
  const [surveyed, unfinishedSteps, storage] = await Promise.all([
    surveyProjects(member),
    renderUnfinishedSteps(member),
    readStorage(member),
  ]);
  const { projects, standings, isComplete } = surveyed;
  const [{ latest, days, returning }, ci] = await Promise.all([
    readOverview(member, projects),
    readCiState(member, projects),
  ]);
  if (latest.length === 0 && isComplete) return render(member, HEADING, <Connect member={member} />);

  const comingBack = returning.flatMap((error) => withProjects([error], projects).map((row) => ({ ...error, ...row })));
  const aside = (
    <a class="button" href={pathTo(member, "/connect")}>
      Connect a client
    </a>
  );
  const content = (
    <>
      <Incomplete survey={surveyed} />
      {unfinishedSteps}
      <div class="columns overview">
        <OverTime days={days} />
        <div class="stack">
          <Handovers days={days} />
          <Usage standings={standings}>
            <StorageUse storage={storage} />
          </Usage>
        </div>
      </div>
      <CiLists member={member} state={ci} most={CI_ROWS_SHOWN} />
      <ComingBack member={member} errors={comingBack} />
      <Card title="Latest errors" aside={<a href={pathTo(member, "/errors")}>All errors</a>}>
        <ErrorRows member={member} errors={withProjects(latest, projects)} />
      </Card>
    </>
  );
  return render(member, { ...HEADING, aside }, content);
}

const OverTime: FC<{ days: DayCounts[] }> = ({ days }) => (
  <Card title="Errors and fixes" aside={<small>{days.length} days</small>}>
    <p class="legend">
      <span class="of-errors">{formatCount(sumDays(days, "errors"), "new error")}</span>{" "}
      <span class="of-fixes">{formatCount(sumDays(days, "fixes"), "fix", "fixes")}</span>
    </p>
    <Chart days={days} />
  </Card>
);

const Handovers: FC<{ days: DayCounts[] }> = ({ days }) => {
  const [handovers, hits, answers] = [
    sumDays(days, "handovers"),
    sumDays(days, "fromMemory"),
    sumDays(days, "answers"),
  ];
  return (
    <Card title="Fixes handed over" id="handovers" aside={<small>{days.length} days</small>}>
      <p class="share">{formatCount(handovers, "time")}</p>
      <p class="quiet">
        By a lookup, a hook, <code>dejabug run</code> or <code>debug_error</code>.
      </p>
      {answers > 0 && (
        <p class="quiet">
          Memory answered {formatNumber(hits)} of {formatNumber(answers)} <code>debug_error</code>{" "}
          {answers === 1 ? "call" : "calls"} ({percent(hits, answers)}%).
        </p>
      )}
    </Card>
  );
};

function sumDays(days: DayCounts[], of: keyof DayCounts): number {
  return days.reduce((sum, day) => sum + day[of], 0);
}

const Usage: FC<PropsWithChildren<{ standings: LimitUsage[] }>> = ({ standings, children }) => (
  <Card title="Usage">
    {standings.map((standing) => (
      <PeriodUsage standing={standing} />
    ))}
    <p class="quiet">
      Only <code>debug_error</code> answers count.
    </p>
    {children}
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

const ComingBack: FC<{ member: Member; errors: (ShownError & ReturningError)[] }> = ({ member, errors }) => (
  <Card title="Still coming back" id="coming-back">
    {errors.length === 0 ? (
      <Empty title="Nothing is coming back">Errors show here that return after a fix, or recur outside CI.</Empty>
    ) : (
      <ul class="rows">
        {errors.map((error) => (
          <li>
            <div>
              <div class="subject">
                <Headline member={member} error={error} />
              </div>
              <Details
                items={[
                  <State state={error.state} />,
                  `seen ${formatCount(error.seenCount, "time")} in all`,
                  ...listDetails(error),
                ]}
              />
              {error.fix && <ItsFix fix={error.fix} />}
            </div>
            {error.fix && may(member, "write") && <Verdict member={member} error={error} fix={error.fix} />}
          </li>
        ))}
      </ul>
    )}
  </Card>
);

const ItsFix: FC<{ fix: ShownFix }> = ({ fix }) => (
  <div class="its-fix">
    <Details items={[`Its fix, ${fix.evidence} by ${oneLine(fix.by.email)}`, <Time at={fix.at} />]} />
    <FixBody fix={{ ...fix, text: withoutProofWords(fix.text) }} />
  </div>
);

const Verdict: FC<{ member: Member; error: ShownError; fix: ShownFix }> = ({ member, error, fix }) => {
  const { c } = member;
  const action = pathTo(member, `${errorPath(error.projectId, error.signature)}/verdict`);
  const send = { fix: String(fix.at), next: pathTo(member) };
  const about = oneLine(error.headline, LABEL_CHARS);
  return (
    <div class="end">
      <small>{error.state === "anti_pattern" ? "Did it hold after all?" : "Did the fix hold?"}</small>
      <Action c={c} action={action} send={{ held: "yes", ...send }} label={`Yes, the fix held: ${about}`}>
        Yes
      </Action>
      {error.state !== "anti_pattern" && (
        <Action c={c} action={action} send={{ held: "no", ...send }} label={`No, the fix did not hold: ${about}`}>
          No
        </Action>
      )}
    </div>
  );
};

/** Widths are percentages and there is no viewBox, so on a phone the bars narrow and the text keeps its size. */
const Chart: FC<{ days: DayCounts[] }> = ({ days }) => {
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
