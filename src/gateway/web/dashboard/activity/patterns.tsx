import type { FC } from "hono/jsx";
import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import type { Pattern } from "../../../../core/insights/patterns.ts";
import { printable } from "../../../../core/text/printable.ts";
import { pathTo } from "../../../http/paths.ts";
import { EVENTS_READ, findPatterns, listLogs } from "../../../services/journal/history.ts";
import { parseQuery } from "../../pages/session.ts";
import { Card, Empty, Facts, LabelledTime, Row, Select, State, Time } from "../components.tsx";
import { formatCount, formatNumber, oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { render } from "../shell.tsx";
import { readProjectNames } from "./shared.tsx";

const TITLES: Record<Pattern["type"], string> = {
  regression: "Regressions",
  recurring_error: "Recurring errors",
  hot_file: "Hot files",
  error_cluster: "Clusters",
};

const Query = z.object({ project: z.string().optional() });

export async function showPatterns(member: Member): Promise<Response> {
  const [projects, [latest]] = await Promise.all([readProjectNames(member), listLogs(member, undefined, 1)]);
  const usual = [latest?.projectId ?? "", ...projects.keys()].find((id) => projects.has(id));
  const { project = usual } = parseQuery(Query, member.c);
  if (project && !projects.has(project)) throw new Failure("not_found", "This workspace has no such project.");
  const { patterns: found, suggestions, telemetry } = await findPatterns(member, project);

  const aside = projects.size > 1 && (
    <form class="line fields" action={pathTo(member, "/patterns")}>
      <Select label="Project" name="project" value={project} options={[...projects]} />
      <button type="submit">Show</button>
    </form>
  );
  const groups = Object.entries(TITLES).flatMap(([type, title]) => {
    const numbers = found.flatMap((pattern, at) => (pattern.type === type ? at + 1 : []));
    const advice = suggestions.filter((each) => each.patterns.some((number) => numbers.includes(number)));
    return numbers.length > 0 ? { title, advice, members: found.filter((pattern) => pattern.type === type) } : [];
  });
  const facts = {
    Project: project && projects.get(project),
    Since: telemetry.since && <Time at={new Date(telemetry.since)} />,
    Errors: `${formatNumber(telemetry.errors)}, met ${formatCount(telemetry.encounters, "time")}`,
    Fixed: `${telemetry.fixRate}% of errors`,
    "From memory": `${telemetry.memoryHitRate}% of answers`,
  };
  const content = (
    <div class={telemetry.errors > 0 ? "columns" : "stack"}>
      <div class="stack">
        {groups.length === 0 && (
          <Card>
            <Empty title="No patterns yet">
              Regressions, errors that recur, files that keep failing and bursts of errors show here.
            </Empty>
          </Card>
        )}
        {groups.map(({ title, advice, members }) => (
          <Card title={title}>
            {advice.map(({ text }) => (
              <p class="quiet">{text}</p>
            ))}
            <ul class="rows ruled">
              {members.map((pattern) => (
                <PatternRow member={member} project={project} pattern={pattern} />
              ))}
            </ul>
          </Card>
        ))}
      </div>
      {telemetry.errors > 0 && (
        <Card>
          <Facts facts={facts} />
          <p class="quiet">From the project's latest {formatNumber(EVENTS_READ)} events.</p>
        </Card>
      )}
    </div>
  );
  return render(member, { title: "Patterns", section: "Patterns", aside }, content);
}

const PatternRow: FC<{ member: Member; project?: string; pattern: Pattern }> = ({ member, project, pattern }) => {
  const { type, error, file, count, percent, state, to } = pattern;
  const subject = printable(error ?? file ?? "");
  const details = [
    error && file && <code>{oneLine(file)}</code>,
    type !== "error_cluster" && formatCount(count, "time"),
    percent !== undefined && `${percent}% of all`,
    <LabelledTime label="last seen" at={new Date(to)} />,
  ];
  return (
    <Row details={details} end={state && <State state={state} />}>
      {subject ? (
        <a class="clamp" href={pathTo(member, "/errors", { project, q: subject })}>
          {oneLine(subject)}
        </a>
      ) : (
        `${formatCount(count, "different error")} within two hours`
      )}
    </Row>
  );
};
