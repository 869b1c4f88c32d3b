import type { FC } from "hono/jsx";
import { Failure } from "../../../../core/failure.ts";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import { pathTo } from "../../../http/paths.ts";
import { deleteProject } from "../../../services/deletion/deletion.ts";
import { listProjectDetails, requireOneProject } from "../../../services/projects/projects.ts";
import { Form, Problem } from "../../pages/layout.tsx";
import { readField } from "../../pages/session.ts";
import { Action, Badge, Card, Empty, Row } from "../components.tsx";
import { oneLine } from "../format.ts";
import { type Member, may } from "../member.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { Confirmation, paginate, renderTab, tabPath } from "./frame.tsx";

/** More than any name has, so that the whole of it is typed. */
const NAME_CHARS = 1_000;

export async function showProjects(member: Member): Promise<Response> {
  const { projects: all, deleting: unfinished } = await listProjectDetails(member);
  const names = new Map(all.map((project) => [project.id, projectLabel(project)]));
  const sorted = [...all].sort((a, b) => a.name.localeCompare(b.name));
  const { shown, pager } = paginate(member, "Projects", sorted);
  const content = (
    <>
      <Card title="Projects">
        {all.length + unfinished.length === 0 && (
          <Empty title="No projects yet">
            Each repository becomes one once an agent works in it.{" "}
            <a href={pathTo(member, "/connect")}>Connect an agent</a>.
          </Empty>
        )}
        <ul class="rows">
          {unfinished.map((project) => (
            <Unfinished member={member} project={project} />
          ))}
          {shown.map((project) => (
            <Row
              details={[project.id, project.linkedTo && `uses the memory of ${names.get(project.linkedTo)}`]}
              end={
                may(member, "manage") && (
                  <a class="button" href={deletionPath(member, project)} aria-label={`Delete ${projectLabel(project)}`}>
                    Delete…
                  </a>
                )
              }
            >
              {projectLabel(project)}
            </Row>
          ))}
        </ul>
      </Card>
      {pager}
    </>
  );
  return renderTab(member, "Projects", content);
}

export async function deleteConfirmed(member: Member): Promise<Response> {
  const { c } = member;
  const { project, hasBegun } = await findProjectInPath(member);
  const name = projectLabel(project);
  if (!hasBegun && oneLine(readField(c, "confirm"), NAME_CHARS) !== name) {
    throw new Failure("refused", "That is not the project's name. Nothing was deleted.");
  }
  const step = await deleteProject(member, project.id);
  const notice = step.done ? `${name} is deleted.` : `${name} is partly deleted. Press Carry on for the rest.`;
  return redirectWithNotice(c, tabPath(member, "Projects"), notice);
}

export async function showConfirmation(member: Member, problem?: string): Promise<Response> {
  const { c } = member;
  const name = projectLabel((await findProjectInPath(member)).project);
  const content = (
    <div class="stack slim">
      <Problem text={problem} />
      <Card title={`Delete ${name}`}>
        <p>
          Its errors, fixes, logs and sessions go, for everyone in this workspace. That cannot be undone, so you may
          want to <a href={tabPath(member, "Export")}>export a backup</a> first.
        </p>
        <p class="quiet">A relay that is connected starts a new, empty project of the same name.</p>
        <Form c={c}>
          <Confirmation word={name} typed={problem && readField(c, "confirm")} />
          <button type="submit" class="danger">
            Delete this project
          </button>
        </Form>
      </Card>
    </div>
  );
  return renderTab(member, "Projects", content);
}

const Unfinished: FC<{ member: Member; project: ProjectRef }> = ({ member, project }) => {
  const name = projectLabel(project);
  const button = may(member, "manage") && (
    <Action c={member.c} action={deletionPath(member, project)} label={`Carry on deleting ${name}`}>
      Carry on
    </Action>
  );
  return (
    <Row details={[project.id, "agents no longer find it, but some of its data remains"]} end={button}>
      {name} <Badge tone="warn">Partly deleted</Badge>
    </Row>
  );
};

/** By id alone, since by the next step its name may be that of a new project. */
async function findProjectInPath(member: Member): Promise<{ project: ProjectRef; hasBegun: boolean }> {
  const { projects, deleting } = await listProjectDetails(member);
  const found = [...deleting, ...projects].find(({ id }) => id === member.c.req.param("project"));
  const project = requireOneProject(found ? [found] : []);
  return { project, hasBegun: deleting.includes(project) };
}

function deletionPath(member: Member, { id }: ProjectRef): string {
  return tabPath(member, "Projects", `/${id}/delete`);
}

function projectLabel({ id, name }: ProjectRef): string {
  return oneLine(name, NAME_CHARS) || id;
}
