import type { FC } from "hono/jsx";
import * as z from "zod";
import { CHARS, STATUSES, type Status, storedText } from "../../../../core/journal/rows.ts";
import { pathTo, sessionPath } from "../../../http/paths.ts";
import { listSessions, searchSessions } from "../../../services/search/sessions.ts";
import { asMember } from "../member.tsx";
import { Card, Empty, Pager, Row } from "../parts/blocks.tsx";
import { parseQuery, Select } from "../parts/forms.tsx";
import { Badge, oneLine, Time, type Tone } from "../parts/text.tsx";
import { PAGE_ROWS, readProjectNames, renderList } from "./shared.tsx";

const LOOKS: Record<Status, [string, Tone]> = {
  open: ["Open", "warn"],
  resolved: ["Resolved", "good"],
  abandoned: ["Abandoned", "plain"],
};

const Query = z.object({
  q: storedText(CHARS.long).optional(),
  status: z.enum(STATUSES).optional(),
  from: z.coerce.number().int().min(0).max(1e9).default(0),
});

export const StatusBadge: FC<{ status: Status }> = ({ status }) => (
  <Badge tone={LOOKS[status][1]}>{LOOKS[status][0]}</Badge>
);

export const sessions = asMember("read", async (member) => {
  const { q, status, from } = parseQuery(Query, member.c);
  const page = { offset: from, limit: PAGE_ROWS + 1 };
  const [found, projects] = await Promise.all([
    q === undefined
      ? listSessions(member, { status }, page)
      : searchSessions(member, q, { status }, page).then(({ hits }) => hits.map(({ session }) => session)),
    readProjectNames(member),
  ]);
  const pageFrom = (offset: number): string => pathTo(member, "/sessions", { q, status, from: offset });

  return renderList(
    member,
    "Sessions",
    <>
      <form class="line fields" action={pathTo(member, "/sessions")}>
        <label class="field wide">
          Search
          <input type="search" name="q" value={q} placeholder="An error, a fix or a command" />
        </label>
        <Select
          label="Status"
          name="status"
          value={status}
          options={[["", "Any"], ...STATUSES.map((each): [string, string] => [each, LOOKS[each][0]])]}
        />
        <button type="submit">Search</button>
      </form>
      <Card>
        {found.length > 0 ? (
          <ul class="rows">
            {found.slice(0, PAGE_ROWS).map(({ id, title, created_at, project_id, author, language, status }) => (
              <Row
                details={[<Time at={created_at} />, projects.get(project_id), oneLine(author), oneLine(language ?? "")]}
                end={<StatusBadge status={status} />}
              >
                <a href={pathTo(member, sessionPath(id))}>{oneLine(title) || "A session"}</a>
              </Row>
            ))}
          </ul>
        ) : q || status || from ? (
          <Empty title="No session matches" />
        ) : (
          <Empty title="No sessions">
            Agents keep these with the journal's tools. <code>dejabug import FILE</code> brings in those of
            debug-recorder-mcp or debug-toolkit.
          </Empty>
        )}
      </Card>
      <Pager first={from ? pageFrom(0) : undefined} next={found[PAGE_ROWS] && pageFrom(from + PAGE_ROWS)} />
    </>,
  );
});
