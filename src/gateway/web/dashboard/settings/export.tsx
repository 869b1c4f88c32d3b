import { streamBackup } from "../../../services/transfer/backup.ts";
import { Form, Submit } from "../../pages/layout.tsx";
import { Card, Verbatim } from "../components.tsx";
import type { Answer, Member } from "../member.tsx";
import { renderTab } from "./frame.tsx";

export function showExport(member: Member): Answer {
  const content = (
    <div class="columns">
      <Card title="Backup">
        <p>
          One file with this workspace's projects, errors, fixes and sessions. It holds the whole text of every error,
          so keep it private. It holds no members, keys or audit trail.
        </p>
        <Form c={member.c}>
          <Submit>Download a backup</Submit>
        </Form>
        <p class="quiet">Each download goes in the audit trail.</p>
      </Card>
      <Card title="From a terminal">
        <p>To restore it, into another workspace or gateway:</p>
        <Verbatim text="dejabug import backup.jsonl" />
        <p>For a very large workspace, since it retries what fails:</p>
        <Verbatim text="dejabug export backup.jsonl" />
      </Card>
    </div>
  );
  return renderTab(member, "Export", content);
}

export async function downloadBackup(member: Member): Promise<Response> {
  const file = `dejabug-${member.workspace.name}-${new Date().toISOString().slice(0, 10)}.jsonl`;
  return member.c.body(await streamBackup(member, member.c.var.requestId), 200, {
    "Content-Type": "application/jsonl; charset=utf-8",
    "Content-Disposition": `attachment; filename="${file}"`,
  });
}
