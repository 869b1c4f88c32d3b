import type { FC } from "hono/jsx";
import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import type { DetectedPattern, Pattern } from "../../../../core/insights/patterns.ts";
import { errorPath, pathTo } from "../../../http/paths.ts";
import { EVENTS_READ, findPatterns, listLogs } from "../../../services/journal/history.ts";
import { parseQuery } from "../../pages/session.ts";
import { Card, Details, Empty, Facts, LabelledTime, Row, Select, State, Time } from "../components.tsx";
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

const ERRORS_LISTED = 20;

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
    "From memory":
      telemetry.answers > 0 && `${telemetry.memoryHitRate}% of ${formatCount(telemetry.answers, "answer")}`,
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
                <PatternRow member={member} project={project ?? ""} pattern={pattern} />
              ))}
            </ul>
          </Card>
        ))}
      </div>
      {telemetry.errors > 0 && (
        <Card>
          <Facts facts={facts} />
          <p class="quiet">
            From the project's latest {formatNumber(EVENTS_READ)} events. CI's repeats of an error are left out.
          </p>
        </Card>
      )}
    </div>
  );
  return render(member, { title: "Patterns", section: "Patterns", aside }, content);
}

type InProject = { member: Member; project: string };

/** A pattern of several errors links to nothing itself: each error has its own link and count. */
const PatternRow: FC<InProject & { pattern: DetectedPattern }> = ({ pattern, ...where }) => {
  const { type, errorType, error, file, count, errors, members, percent, to } = pattern;
  const rows = members.slice(0, ERRORS_LISTED).map((each) => <ErrorRow {...where} error={each} />);
  if (errors === 1) return <>{rows}</>;
  const several = formatCount(errors, "different error");
  const kind = file ? [errorType, file].filter(Boolean).join(" in ") : error;
  const details = [
    type !== "error_cluster" && `${several}, met ${formatCount(count, "time")} in all`,
    percent !== undefined && `${percent}% of all that were met`,
    <LabelledTime label="last met" at={new Date(to)} />,
  ];
  return (
    <li>
      <div>
        <div class="subject">{type === "error_cluster" ? `${several} within two hours` : oneLine(kind ?? "")}</div>
        <Details items={details} />
        <details class="pattern-errors" open={type === "recurring_error"}>
          <summary class="quiet">{errors > rows.length ? `The ${rows.length} most frequent` : "Its errors"}</summary>
          <ul class="rows">{rows}</ul>
        </details>
      </div>
    </li>
  );
};

/** Its page counts every sighting. A pattern also counts sessions and proofs, and only within its own span. */
const ErrorRow: FC<InProject & { error: DetectedPattern["members"][number] }> = ({ member, project, error }) => {
  const { signature, headline, file, state, seenCount, count, lastSeenAt } = error;
  const details = [
    file && <code>{oneLine(file)}</code>,
    formatCount(seenCount, "sighting"),
    count !== seenCount && `met ${formatCount(count, "time")} in this pattern`,
    <LabelledTime label="last seen" at={lastSeenAt} />,
  ];
  return (
    <Row details={details} end={<State state={state} />}>
      <a class="clamp" href={pathTo(member, errorPath(project, signature))}>
        {oneLine(headline) || "(no message)"}
      </a>
    </Row>
  );
};
