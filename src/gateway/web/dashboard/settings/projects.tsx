import type { Child, FC } from "hono/jsx";
import { Failure } from "../../../../core/failure.ts";
import { summariseProject } from "../../../../core/projects/labels.ts";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import { pathTo } from "../../../http/paths.ts";
import { deleteProject } from "../../../services/deletion/deletion.ts";
import { listProjectDetails, type ProjectDetails, requireOneProject } from "../../../services/projects/projects.ts";
import { Form, Problem } from "../../pages/layout.tsx";
import { readField } from "../../pages/session.ts";
import { Action, Badge, Card, Empty, Facts, Row, Verbatim } from "../components.tsx";
import { oneLine } from "../format.ts";
import { type Member, may } from "../member.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { Confirmation, ConfirmButtons, paginate, renderTab, tabPath } from "./frame.tsx";

/** More than any name has, so that the whole of it is typed. */
const NAME_CHARS = 1_000;

export async function showProjects(member: Member): Promise<Response> {
  const { projects: all, deleting: unfinished } = await listProjectDetails(member);
  const names = new Map(all.map(({ id, label }) => [id, formatName({ id, name: label })]));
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
              details={[
                oneLine(summariseProject(project)),
                project.id,
                project.linkedTo && `uses the memory of ${names.get(project.linkedTo)}`,
              ]}
              end={
                may(member, "manage") && (
                  <a class="button" href={deletionPath(member, project)} aria-label={`Delete ${names.get(project.id)}`}>
                    Delete…
                  </a>
                )
              }
            >
              {names.get(project.id)}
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
  const { project, details } = await findProjectInPath(member);
  if (details && oneLine(readField(c, "confirm"), NAME_CHARS) !== formatName(project)) {
    throw new Failure("refused", "That is not the project's name. Nothing was deleted.");
  }
  const name = oneLine(details?.label ?? project.name) || project.id;
  const step = await deleteProject(member, project.id);
  const notice = step.done ? `${name} is deleted.` : `${name} is partly deleted. Press Carry on for the rest.`;
  return redirectWithNotice(c, tabPath(member, "Projects"), notice);
}

export async function showConfirmation(member: Member, problem?: string): Promise<Response> {
  const { c } = member;
  const { project, details, namesakes } = await findProjectInPath(member);
  const name = formatName(project);
  const summarise = (each: ProjectDetails): Child => (
    <a href={pathTo(member, "/errors", { project: each.id })}>{oneLine(summariseProject(each))}</a>
  );
  const facts = {
    Project: details && summarise(details),
    Id: project.id,
    Deleted: "Its errors, fixes, logs and sessions, for everyone in this workspace.",
    Kept:
      namesakes.length > 0 &&
      namesakes.map((other) => (
        <p>
          Another {name}: {summarise(other)}
        </p>
      )),
  };
  const content = (
    <div class="stack slim">
      <Problem text={problem} />
      <Card title={`Delete ${name}`}>
        <Facts facts={facts} />
        {details && <Backup member={member} project={project} />}
        <p class="quiet">A relay that is connected starts a new, empty project of the same name.</p>
        <Form c={c}>
          <Confirmation word={name} typed={problem && readField(c, "confirm")} />
          <ConfirmButtons back={tabPath(member, "Projects")}>Delete this project</ConfirmButtons>
        </Form>
      </Card>
    </div>
  );
  return renderTab(member, "Projects", content);
}

const Backup: FC<{ member: Member; project: ProjectRef }> = ({ member, project: { id } }) => (
  <>
    <p>Only a backup can bring it back, by importing it. Download one first, here or in a terminal:</p>
    <Verbatim text={`dejabug export backup.jsonl --project ${id}`} />
    <Action c={member.c} action={tabPath(member, "Export")} send={{ project: id }}>
      Download its backup
    </Action>
  </>
);

const Unfinished: FC<{ member: Member; project: ProjectRef }> = ({ member, project }) => {
  const name = formatName(project);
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

/** By id alone, since by the next step its name may be that of a new project. Once its deletion begins, it has no details. */
async function findProjectInPath(
  member: Member,
): Promise<{ project: ProjectRef; details: ProjectDetails | undefined; namesakes: ProjectDetails[] }> {
  const { projects, deleting } = await listProjectDetails(member);
  const project = requireOneProject(
    [...deleting, ...projects].filter(({ id }) => id === member.c.req.param("project")),
  );
  const namesakes = projects.filter(({ id, name }) => name === project.name && id !== project.id);
  return { project, details: projects.find(({ id }) => id === project.id), namesakes };
}

function deletionPath(member: Member, { id }: ProjectRef): string {
  return tabPath(member, "Projects", `/${id}/delete`);
}

function formatName({ id, name }: ProjectRef): string {
  return oneLine(name, NAME_CHARS) || id;
}
