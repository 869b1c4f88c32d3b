import type { Child, FC } from "hono/jsx";
import { LANGUAGES, type Language } from "../../../core/errors/language.ts";
import { Failure } from "../../../core/failure.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { printable } from "../../../core/text/printable.ts";
import { errorPath, pathTo } from "../../http/paths.ts";
import {
  type ListedError,
  type Survey,
  searchErrors,
  surveyProjects,
  TREND_DAYS,
} from "../../services/search/errors.ts";
import { parseQuery } from "../pages/session.ts";
import { Card, Empty, Pager, Row, Select, STATES, State, Time } from "./components.tsx";
import { ErrorsQuery, formatCursor, ListedState, SEARCH_CHARS, SORTS } from "./error-query.ts";
import { formatCount, formatNumber, oneLine } from "./format.ts";
import type { Member } from "./member.tsx";
import { render } from "./shell.tsx";

const BAR = { step: 6, width: 4, least: 4, most: 22 };
/** So that one sighting does not look like a flood. */
const LEAST_SCALE = 4;

export type ShownError = ListedError & { project: string };

type Option = [value: string, text: string];

/** Languages whose name is not their id with a capital letter. */
const SPELLINGS: Partial<Record<Language, string>> = {
  javascript: "JavaScript",
  typescript: "TypeScript",
  csharp: "C#",
  cpp: "C++",
  php: "PHP",
  powershell: "PowerShell",
  sql: "SQL",
  html: "HTML",
  css: "CSS",
};

const ALL: Option = ["", "All"];
const byText = (a: Option, b: Option): number => a[1].localeCompare(b[1], "en");

const PAGE_ROWS = 25;

export async function showErrors(member: Member): Promise<Response> {
  const query = parseQuery(ErrorsQuery, member.c);
  const { after, ...chosen } = query;
  const surveyed = await surveyProjects(member);
  const { projects } = surveyed;
  if (query.project && !projects.some(({ id }) => id === query.project))
    throw new Failure("not_found", "This workspace has no such project.");

  const { q, project: projectId, state, language, sort } = query;
  const listing = { projectId, state, language, byCount: sort === "most_seen", after, limit: PAGE_ROWS };
  const page = await searchErrors(member, q, listing);
  const last = page.hasMore ? page.errors.at(-1) : undefined;
  const errors = withProjects(page.errors, projects);
  const content = (
    <>
      <Incomplete survey={surveyed} />
      <Filters member={member} projects={projects} query={query} />
      <Card>
        {errors.length > 0 ? <ErrorRows member={member} errors={errors} /> : <NoErrors member={member} query={query} />}
      </Card>
      <Pager
        first={after && pathTo(member, "/errors", chosen)}
        next={last && pathTo(member, "/errors", { ...chosen, after: formatCursor(last) })}
      />
    </>
  );
  return render(member, { title: "Errors", section: "Errors" }, content);
}

export const Incomplete: FC<{ survey: Survey }> = ({ survey: { isComplete } }) =>
  isComplete ? null : (
    <p class="notice" role="status">
      Older errors are still being added. Reload in a moment to see them all.
    </p>
  );

const Filters: FC<{ member: Member; projects: ProjectRef[]; query: ErrorsQuery }> = ({ member, projects, query }) => {
  const projectOptions = projects.map((project): Option => [project.id, oneLine(project.name)]);
  const states = ListedState.options.map((state): Option => [state, STATES[state].label]);
  const languages = LANGUAGES.map((id): Option => [id, SPELLINGS[id] ?? id.charAt(0).toUpperCase() + id.slice(1)]);
  return (
    <search>
      <form class="error-filters" action={pathTo(member, "/errors")}>
        <label class="field">
          <span>Search</span>
          <input
            type="search"
            name="q"
            value={printable(query.q ?? "")}
            maxlength={SEARCH_CHARS}
            placeholder="A few words, a file, a test or a trace"
          />
        </label>
        <Select label="Project" name="project" value={query.project} options={[ALL, ...projectOptions.sort(byText)]} />
        <Select label="State" name="state" value={query.state} options={[ALL, ...states]} />
        <Select label="Language" name="language" value={query.language} options={[ALL, ...languages.sort(byText)]} />
        <Select label="Sort" name="sort" value={query.sort} options={Object.entries(SORTS)} />
        <button type="submit" class="primary">
          Search
        </button>
      </form>
    </search>
  );
};

const NoErrors: FC<{ member: Member; query: ErrorsQuery }> = ({ member, query }) => {
  if (query.after) return <Empty title="No more errors" />;
  return query.q || query.project || query.state || query.language ? (
    <Empty title="No error matches">
      A search needs every word, in the error's message, paths, test or fixes. Try fewer, or{" "}
      <a href={pathTo(member, "/errors")}>show all errors</a>.
    </Empty>
  ) : (
    <Empty title="No errors yet">
      Each error that an agent debugs appears here. <a href={pathTo(member, "/connect")}>Connect a client</a> to begin.
    </Empty>
  );
};

export const ErrorRows: FC<{ member: Member; errors: ShownError[] }> = ({ member, errors }) => (
  <ul class="rows error-rows">
    {errors.map((error) => (
      <Row details={listDetails(error)} end={<Figures error={error} />}>
        <Headline member={member} error={error} />
      </Row>
    ))}
  </ul>
);

type NamedError = Pick<ListedError, "projectId" | "signature" | "headline">;

export const Headline: FC<{ member: Member; error: NamedError }> = ({ member, error }) => (
  <a class="clamp" href={pathTo(member, errorPath(error.projectId, error.signature))}>
    {oneLine(error.headline) || "(no message)"}
  </a>
);

export function listDetails({ file, project, lastSeenAt }: ShownError): Child[] {
  return [file && oneLine(file), project, <Time at={lastSeenAt} />];
}

const Figures: FC<{ error: ShownError }> = ({ error: { state, trend, seenCount } }) => (
  <>
    <State state={state} />
    <Trend days={trend} />
    <span class="times">
      {formatNumber(seenCount)} <small>{seenCount === 1 ? "time" : "times"}</small>
    </span>
  </>
);

export const Trend: FC<{ days: number[]; verb?: string }> = ({ days, verb = "Seen" }) => {
  const scale = Math.max(...days, LEAST_SCALE);
  const total = days.reduce((sum, count) => sum + count, 0);
  return (
    <svg class="trend" role="img" width={TREND_DAYS * BAR.step} height={BAR.most}>
      <title>{`${verb} ${formatCount(total, "time")} in the last ${TREND_DAYS} days`}</title>
      {days.map((count, at) => {
        const height = count === 0 ? 1 : Math.max(BAR.least, Math.round((BAR.most * count) / scale));
        const look = count === 0 ? "none" : undefined;
        return <rect class={look} x={at * BAR.step} y={BAR.most - height} width={BAR.width} height={height} />;
      })}
    </svg>
  );
};

/** Leaves out those of a project that is being deleted. */
export function withProjects(errors: ListedError[], projects: ProjectRef[]): ShownError[] {
  return errors.flatMap((error) => {
    const project = projects.find(({ id }) => id === error.projectId);
    return project ? { ...error, project: oneLine(project.name) } : [];
  });
}
