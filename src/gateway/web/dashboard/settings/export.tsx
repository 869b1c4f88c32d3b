import { listProjects } from "../../../services/projects/projects.ts";
import { findProjectToBackUp, streamBackup } from "../../../services/transfer/backup.ts";
import { Form, Submit } from "../../pages/layout.tsx";
import { readField } from "../../pages/session.ts";
import { Card, Select, Verbatim } from "../components.tsx";
import { oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { renderTab } from "./frame.tsx";

const LABEL_CHARS = 200;
const FILE_NAME_CHARS = 60;

export async function showExport(member: Member): Promise<Response> {
  const projects = (await listProjects(member))
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .map(({ id, name }): [string, string] => [id, oneLine(name, LABEL_CHARS)]);
  const content = (
    <div class="columns">
      <Card title="Backup">
        <p>
          One file with the errors, fixes and sessions of one project, or of all. It holds the whole text of every
          error, so keep it private. It holds no members, keys or audit trail.
        </p>
        <Form c={member.c}>
          <Select label="Project" name="project" options={[["", "All projects"], ...projects]} />
          <Submit>Download a backup</Submit>
        </Form>
        <p class="quiet">Each download goes in the audit trail.</p>
      </Card>
      <Card title="From a terminal">
        <p>To bring back a deleted project, or to copy into another workspace or gateway:</p>
        <Verbatim text="dejabug import backup.jsonl" />
        <p>For a very large workspace, since it retries what fails:</p>
        <Verbatim text="dejabug export backup.jsonl" />
        <p>
          Add <code>--project NAME</code> to either, for one project.
        </p>
      </Card>
    </div>
  );
  return renderTab(member, "Export", content);
}

export async function downloadBackup(member: Member): Promise<Response> {
  const chosen = readField(member.c, "project");
  const project = chosen ? await findProjectToBackUp(member, chosen) : undefined;
  const label = [member.workspace.name, ...(project?.name.slice(0, FILE_NAME_CHARS).match(/\w+/g) ?? [])].join("-");
  const file = `dejabug-${label}-${new Date().toISOString().slice(0, 10)}.jsonl`;
  return member.c.body(await streamBackup(member, member.c.var.requestId, project?.id), 200, {
    "Content-Type": "application/jsonl; charset=utf-8",
    "Content-Disposition": `attachment; filename="${file}"`,
  });
}
