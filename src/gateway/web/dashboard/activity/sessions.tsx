import type { FC } from "hono/jsx";
import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { CHARS, ENTRIES_READ, type Session, STATUSES, type Status, storedText } from "../../../../core/journal/rows.ts";
import { printable } from "../../../../core/text/printable.ts";
import { errorPath, pathTo, sessionPath } from "../../../http/paths.ts";
import { findWholeSession } from "../../../services/journal/sessions.ts";
import { listSessions, searchSessions } from "../../../services/search/sessions.ts";
import { parseQuery } from "../../pages/session.ts";
import { Badge, Card, Empty, Facts, Pager, Row, Select, Time, type Tone, Verbatim } from "../components.tsx";
import { Trace } from "../error/trace.tsx";
import { oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { Files, PAGE_ROWS, Passage, readProjectNames, renderItem, renderList } from "./shared.tsx";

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

export async function showSessions(member: Member): Promise<Response> {
  const { q, status, from } = parseQuery(Query, member.c);
  const page = { offset: from, limit: PAGE_ROWS + 1 };
  const [found, projects] = await Promise.all([
    q === undefined
      ? listSessions(member, { status }, page)
      : searchSessions(member, q, { status }, page).then(({ hits }) => hits.map(({ session }) => session)),
    readProjectNames(member),
  ]);
  const pageFrom = (offset: number): string => pathTo(member, "/sessions", { q, status, from: offset });
  const statuses = STATUSES.map((each): [string, string] => [each, LOOKS[each][0]]);

  const content = (
    <>
      <form class="line fields" action={pathTo(member, "/sessions")}>
        <label class="field wide">
          Search
          <input type="search" name="q" value={q} placeholder="An error, a fix or a command" />
        </label>
        <Select label="Status" name="status" value={status} options={[["", "Any"], ...statuses]} />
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
    </>
  );
  return renderList(member, "Sessions", content);
}

export async function showSession(member: Member): Promise<Response> {
  const id = member.c.req.param("id") ?? "";
  const [found, projects] = await Promise.all([findWholeSession(member, id), readProjectNames(member)]);
  if (!found) throw new Failure("not_found", "This workspace has no such session. It may have been deleted.");
  const { project_id, signature, chain, description, error_message, stack_trace } = found;
  const title = oneLine(found.title) || "A session";
  const message = error_message && !stack_trace?.includes(error_message) ? error_message : "";
  const trace = [message, stack_trace].filter(Boolean).join("\n");
  const labels = {
    Who: found.author,
    Type: found.error_type,
    Language: found.language,
    Framework: found.framework,
    Environment: found.environment,
    Tags: found.tags.join(", "),
    Category: chain?.category,
    "Showed in": chain?.errorFile,
    "Caused in": chain?.causeFile,
  };
  const facts = {
    Status: <StatusBadge status={found.status} />,
    Opened: <Time at={found.created_at} />,
    Closed: found.closed_at !== null && <Time at={found.closed_at} />,
    ...Object.fromEntries(Object.entries(labels).map(([name, text]) => [name, printable(text ?? "")])),
    Memory: signature && <a href={pathTo(member, errorPath(project_id, signature))}>All about this error</a>,
  };
  const content = (
    <div class="columns">
      <div class="stack">
        {(description || trace || chain?.trigger) && (
          <Card title="The problem">
            {description && <p class="prose">{printable(description)}</p>}
            {trace && <Trace text={trace} />}
            <Passage name="What sets it off" text={chain?.trigger} />
          </Card>
        )}
        <Fixes fixes={found.fixes} />
        {found.commands.length > 0 && <Commands commands={found.commands} />}
      </div>
      <div class="stack">
        <Card>
          <Facts facts={facts} />
        </Card>
        {chain && chain.files.length > 0 && (
          <Card title="Files">
            <Files files={chain.files} />
          </Card>
        )}
      </div>
    </div>
  );
  return renderItem(member, { list: "Sessions", project: projects.get(project_id), title }, content);
}

const StatusBadge: FC<{ status: Status }> = ({ status }) => <Badge tone={LOOKS[status][1]}>{LOOKS[status][0]}</Badge>;

const Fixes: FC<Pick<Session, "fixes">> = ({ fixes }) => (
  <Card title="Fixes tried" aside={<Cut shown={fixes.length} />}>
    {fixes.length === 0 ? (
      <p class="quiet">None.</p>
    ) : (
      <ul class="rows">
        {fixes.map(({ description, code_snippet, notes, worked, author, created_at }) => (
          <Row details={[<Time at={created_at} />, oneLine(author)]}>
            <div class="entry">
              <p class="prose">
                {/* An import cannot tell a fix that failed from one that nobody judged. */}
                <Badge tone={worked ? "good" : "plain"}>{worked ? "Worked" : "Tried"}</Badge> {printable(description)}
              </p>
              {code_snippet && <Verbatim text={code_snippet} />}
              {notes && <p class="prose quiet">{printable(notes)}</p>}
            </div>
          </Row>
        ))}
      </ul>
    )}
  </Card>
);

const Commands: FC<Pick<Session, "commands">> = ({ commands }) => (
  <Card title="Commands" aside={<Cut shown={commands.length} />}>
    <ul class="rows">
      {commands.map(({ command, output, exit_code, author, ran_at }) => (
        <Row details={[<Time at={ran_at} />, oneLine(author), exit_code !== null && `Exit code ${exit_code}`]}>
          {output ? (
            <details>
              <summary>
                <code class="prose">{printable(command)}</code>
              </summary>
              <Verbatim text={output} />
            </details>
          ) : (
            <code class="prose">{printable(command)}</code>
          )}
        </Row>
      ))}
    </ul>
  </Card>
);

const Cut: FC<{ shown: number }> = ({ shown }) => (shown < ENTRIES_READ ? null : <small>The latest {shown}</small>);
