import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { Failure } from "../../../../core/failure.ts";
import { pathTo } from "../../../http/paths.ts";
import { searchErrors, surveyProjects } from "../../../services/search/errors.ts";
import type { PageEnv } from "../../pages/session.ts";
import { asMember, type Member } from "../member.tsx";
import { Card, Empty, Pager } from "../parts/blocks.tsx";
import { parseQuery } from "../parts/forms.tsx";
import { render } from "../shell.tsx";
import { Filters } from "./filters.tsx";
import { ErrorsQuery, formatCursor } from "./query.ts";
import { ErrorRows, Incomplete, withProjects } from "./rows.tsx";

const PAGE_ROWS = 25;

export const errorsPages = new Hono<PageEnv>();

errorsPages.get(
  "/errors",
  asMember("read", async (member) => {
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
    return render(
      member,
      { title: "Errors", section: "Errors" },
      <>
        <Incomplete survey={surveyed} />
        <Filters member={member} projects={projects} query={query} />
        <Card>
          {errors.length > 0 ? (
            <ErrorRows member={member} errors={errors} />
          ) : (
            <NoErrors member={member} query={query} />
          )}
        </Card>
        <Pager
          first={after && pathTo(member, "/errors", chosen)}
          next={last && pathTo(member, "/errors", { ...chosen, after: formatCursor(last) })}
        />
      </>,
    );
  }),
);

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
