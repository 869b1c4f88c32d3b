import type { FC } from "hono/jsx";
import { Failure } from "../../../../core/failure.ts";
import { ENTRIES_READ, type Session } from "../../../../core/journal/rows.ts";
import { printable } from "../../../../core/text/printable.ts";
import { errorPath, pathTo } from "../../../http/paths.ts";
import { findWholeSession } from "../../../services/journal/sessions.ts";
import { Trace } from "../error/trace.tsx";
import { asMember } from "../member.tsx";
import { Card, Details, Facts, Row } from "../parts/blocks.tsx";
import { Badge, oneLine, Time, Verbatim } from "../parts/text.tsx";
import { render } from "../shell.tsx";
import { StatusBadge } from "./sessions.tsx";
import { Files, Passage, readProjectNames } from "./shared.tsx";

export const session = asMember("read", async (member) => {
  const id = member.c.req.param("id") ?? "";
  const [found, projects] = await Promise.all([findWholeSession(member, id), readProjectNames(member)]);
  if (!found) throw new Failure("not_found", "This workspace has no such session. It may have been deleted.");
  const { project_id, signature, chain, description, error_message, stack_trace } = found;
  const title = oneLine(found.title) || "A session";
  const header = (
    <div>
      <Details items={[<a href={pathTo(member, "/sessions")}>Sessions</a>, projects.get(project_id)]} />
      <h1>{title}</h1>
    </div>
  );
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
  return render(
    member,
    { title, section: "Activity", header },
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
    </div>,
  );
});

const Cut: FC<{ shown: number }> = ({ shown }) => (shown < ENTRIES_READ ? null : <small>The latest {shown}</small>);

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
