import type { FC } from "hono/jsx";
import * as z from "zod";
import { nameLine } from "../../../../core/ci/runs.ts";
import { Failure } from "../../../../core/failure.ts";
import { pathTo } from "../../../http/paths.ts";
import { listProjects } from "../../../services/projects/projects.ts";
import { type CiState, readCiState } from "../../../services/search/ci.ts";
import { parseQuery } from "../../pages/session.ts";
import { Card, Row, Select, Time } from "../components.tsx";
import { oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { render } from "../shell.tsx";
import { CiLists, Commit, NAME_CHARS } from "./lists.tsx";

const PROJECTS_LISTED = 20;

const Query = z.object({ project: z.string().optional() });

export async function showCi(member: Member): Promise<Response> {
  const { project } = parseQuery(Query, member.c);
  const projects = await listProjects(member);
  const chosen = project ? projects.filter(({ id }) => id === project) : projects;
  if (project && chosen.length === 0) throw new Failure("not_found", "This workspace has no such project.");
  const state = await readCiState(member, chosen);

  const options = projects.map(({ id, name }): [string, string] => [id, oneLine(name)]);
  const aside = projects.length > 1 && (
    <form class="line fields" action={pathTo(member, "/ci")}>
      <Select label="Project" name="project" value={project} options={[["", "All"], ...options]} />
      <button type="submit">Show</button>
    </form>
  );
  const content = (
    <>
      <CiLists member={member} state={state} />
      {state.latest.length > 0 && <LatestRuns latest={state.latest} />}
    </>
  );
  return render(member, { title: "CI", section: "CI", aside }, content);
}

const LatestRuns: FC<Pick<CiState, "latest">> = ({ latest }) => (
  <Card title="Last reported" aside={latest.length > PROJECTS_LISTED && <small>Latest {PROJECTS_LISTED}</small>}>
    <ul class="rows">
      {latest.slice(0, PROJECTS_LISTED).map(({ project, run }) => (
        <Row details={[oneLine(nameLine(run), NAME_CHARS), <Time at={run.at} />]} end={<Commit run={run} />}>
          {oneLine(project)}
        </Row>
      ))}
    </ul>
  </Card>
);
