import type { Child, FC, PropsWithChildren } from "hono/jsx";
import type { Moment } from "../../../../core/ci/runs.ts";
import { getGatewayOrigin } from "../../../http/addresses.ts";
import { pathTo } from "../../../http/paths.ts";
import { CI_ROWS, type CiError, type CiList, type CiState } from "../../../services/search/ci.ts";
import { Card, Empty, Row, Time, Verbatim } from "../components.tsx";
import { Headline, Trend } from "../error-list.tsx";
import { formatNumber, oneLine } from "../format.ts";
import type { Member } from "../member.tsx";

export const NAME_CHARS = 80;
const TEST_CHARS = 200;

/** With `most`, each list has only its first rows, and a link to the rest. */
type ListProps = { member: Member; state: CiState; most?: number | undefined };

export const CiLists: FC<ListProps> = (props) =>
  props.state.latest.length === 0 ? (
    <AddToCi member={props.member} />
  ) : (
    <>
      <Failing {...props} />
      <Flaky {...props} />
    </>
  );

const AddToCi: FC<{ member: Member }> = ({ member }) => (
  <Card title="See what CI knows" id="add-to-ci">
    <p>Run your tests in CI through this line, to see what is failing on the default branch and what is flaky:</p>
    <Verbatim text="dejabug run --junit 'reports/*.xml' -- npm test" />
    <p class="quiet">
      The job needs <code>DEJABUG_API_BASE={getGatewayOrigin(member.c)}</code>, and{" "}
      <a href={pathTo(member, "/settings/keys")}>a key</a> as <code>DEJABUG_API_KEY</code>. With no <code>--junit</code>
      , failures are read from the output.
    </p>
  </Card>
);

const Failing: FC<ListProps> = ({ member, state: { failing, latest }, most }) => (
  <Card title="Failing on the default branch" id="failing" aside={<Total member={member} list={failing} most={most} />}>
    <Rows
      rows={failing.rows.slice(0, most).map(({ since, ...error }) => (
        <ErrorRow
          member={member}
          error={error}
          details={[
            oneLine(since.branch, NAME_CHARS),
            oneLine(since.jobs.join(", "), TEST_CHARS),
            since.isUnsure && "not reached by the latest runs",
          ]}
        >
          <small>since</small> <Commit run={since} />
          <br />
          <small>
            <Time at={since.at} />
          </small>
        </ErrorRow>
      ))}
    />
    {failing.rows.length === 0 &&
      (latest.some(({ run }) => run.isDefault) ? (
        <Empty title="No known failure">An error shows here from its first failure until a run passes.</Empty>
      ) : (
        <Empty title="No run of the default branch yet">Only other branches and pull requests have reported.</Empty>
      ))}
  </Card>
);

const Flaky: FC<ListProps> = ({ member, state: { flaky: flakes }, most }) => (
  <Card title="Flakiest tests" id="flaky" aside={<Total member={member} list={flakes} most={most} />}>
    <Rows
      rows={flakes.rows.slice(0, most).map(({ flaky, ...error }) => (
        <ErrorRow member={member} error={error} details={[<Time at={flaky.at} />]}>
          <small>failed</small> {formatNumber(flaky.failed)} of {formatNumber(flaky.runs)} <small>runs</small>
          <br />
          <small>last at</small> <Commit run={flaky} />
        </ErrorRow>
      ))}
    />
    {flakes.rows.length === 0 && (
      <Empty title="No flaky tests">A test shows here for 30 days after it both passes and fails on one tree.</Empty>
    )}
  </Card>
);

const Total: FC<{ member: Member; list: CiList<CiError>; most: number | undefined }> = ({ member, list, most }) => {
  const { rows, isCut } = list;
  if (most === undefined) return isCut ? <small>The {CI_ROWS} that ran last</small> : null;
  return rows.length > most ? <a href={pathTo(member, "/ci")}>{isCut ? "More" : `All ${rows.length}`}</a> : null;
};

const Rows: FC<{ rows: Child[] }> = ({ rows }) => (rows.length > 0 ? <ul class="rows ci-rows">{rows}</ul> : null);

type ErrorRowProps = PropsWithChildren<{ member: Member; error: CiError; details: Child[] }>;

const ErrorRow: FC<ErrorRowProps> = ({ member, error, details, children }) => {
  const { test, headline, project, trend } = error;
  const figures = (
    <>
      <span>{children}</span>
      <Trend days={trend} verb="Failed" />
    </>
  );
  return (
    <Row details={[test && oneLine(headline, TEST_CHARS), oneLine(project), ...details]} end={figures}>
      <Headline member={member} error={{ ...error, headline: test || headline }} />
    </Row>
  );
};

/** A run's commit, as a link to the run where CI gave one. Parsing has let only http and https addresses through. */
export const Commit: FC<{ run: Pick<Moment, "commit" | "url"> & { head?: string | undefined } }> = ({ run }) => {
  const commit = <code>{(run.head ?? run.commit).slice(0, 7)}</code>;
  return run.url ? (
    <a href={run.url} rel="noreferrer" title="Open this run in CI">
      {commit}
    </a>
  ) : (
    commit
  );
};
