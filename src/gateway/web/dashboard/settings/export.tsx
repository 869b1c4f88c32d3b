import { Hono } from "hono";
import { streamBackup } from "../../../services/transfer/backup.ts";
import { Form, Submit } from "../../pages/layout.tsx";
import type { PageEnv } from "../../pages/session.ts";
import { asMember, handleChange } from "../member.tsx";
import { Card } from "../parts/blocks.tsx";
import { Verbatim } from "../parts/text.tsx";
import { renderTab } from "./frame.tsx";

export const exportPages = new Hono<PageEnv>();

exportPages.get(
  "/",
  asMember("manage", (member) =>
    renderTab(
      member,
      "Export",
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
      </div>,
    ),
  ),
);

exportPages.post(
  "/",
  handleChange("manage", async (member) => {
    const file = `dejabug-${member.workspace.name}-${new Date().toISOString().slice(0, 10)}.jsonl`;
    return member.c.body(await streamBackup(member, member.c.var.requestId), 200, {
      "Content-Type": "application/jsonl; charset=utf-8",
      "Content-Disposition": `attachment; filename="${file}"`,
    });
  }),
);
