import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { Failure } from "../../../../core/failure.ts";
import { searchWordsOf } from "../../../../core/insights/search-words.ts";
import { type ListedError, listErrors } from "../../../../db/errors/list.ts";
import type { PageEnv } from "../../pages/visit.ts";
import { asMember, type Member } from "../member.tsx";
import { Card, Empty, Pager } from "../parts/blocks.tsx";
import { parseQuery } from "../parts/forms.tsx";
import { pathTo } from "../paths.ts";
import { render } from "../shell.tsx";
import { Filters } from "./filters.tsx";
import { cursorOf, ErrorsQuery } from "./query.ts";
import { ErrorRows, withProjects } from "./rows.tsx";
import { Incomplete, survey } from "./survey.tsx";

const PAGE_ROWS = 25;

export const errorsPages = new Hono<PageEnv>();

errorsPages.get(
  "/errors",
  asMember("read", async (member) => {
    const query = parseQuery(ErrorsQuery, member.c);
    const { after, ...chosen } = query;
    const surveyed = await survey(member);
    const { projects } = surveyed;
    if (query.project && !projects.some(({ id }) => id === query.project))
      throw new Failure("not_found", "This workspace has no such project.");

    const found = await find(member, query);
    const page = found.slice(0, PAGE_ROWS);
    const last = found.length > PAGE_ROWS ? page.at(-1) : undefined;
    const errors = withProjects(page, projects);
    return render(
      member,
      { title: "Errors", section: "Errors" },
      <>
        <Incomplete survey={surveyed} />
        <Filters member={member} projects={projects} query={query} />
        <Card>
          {errors.length > 0 ? <ErrorRows member={member} errors={errors} /> : <None member={member} query={query} />}
        </Card>
        <Pager
          first={after && pathTo(member, "/errors", chosen)}
          next={last && pathTo(member, "/errors", { ...chosen, after: cursorOf(last) })}
        />
      </>,
    );
  }),
);

/** One more than a page, which tells whether there is another. */
async function find({ journal }: Member, query: ErrorsQuery): Promise<ListedError[]> {
  const { q, project: projectId, state, language, sort, after } = query;
  const words = q === undefined ? undefined : searchWordsOf(q);
  if (words?.length === 0) return [];
  const byCount = sort === "most_seen";
  return listErrors(journal, { words, projectId, state, language, byCount, after, limit: PAGE_ROWS + 1 });
}

const None: FC<{ member: Member; query: ErrorsQuery }> = ({ member, query }) => {
  if (query.after) return <Empty title="No more errors" />;
  return query.q || query.project || query.state || query.language ? (
    <Empty title="No error matches">
      A search needs every word, in the error's first line or its file. Try fewer, or{" "}
      <a href={pathTo(member, "/errors")}>show all errors</a>.
    </Empty>
  ) : (
    <Empty title="No errors yet">
      Each error that an agent debugs appears here. <a href={pathTo(member, "/connect")}>Connect a client</a> to begin.
    </Empty>
  );
};
