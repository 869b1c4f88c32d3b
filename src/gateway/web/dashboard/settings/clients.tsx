import type { FC } from "hono/jsx";
import { Failure } from "../../../../core/failure.ts";
import { ACCOUNT_SCOPE } from "../../../../core/principal.ts";
import { pathTo } from "../../../http/paths.ts";
import { disconnectClient, type ListedGrant, listClients } from "../../../services/accounts/credentials.ts";
import { readField } from "../../pages/session.ts";
import { Action, Card, Empty, LabelledTime, Row } from "../components.tsx";
import { oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { formatScopes, renderTab, tabPath } from "./frame.tsx";

export async function showClients(member: Member): Promise<Response> {
  const grants = await listClients(member, member.workspace.id);
  const content = (
    <Card title="Your clients in this workspace" aside={<a href="/account#clients">All of yours</a>}>
      <Clients member={member} grants={grants} action={tabPath(member, "Clients", "/revoke")} />
    </Card>
  );
  return renderTab(member, "Clients", content);
}

export async function revokeClient(member: Member): Promise<Response> {
  const { c, workspace } = member;
  const grant = await disconnectClient(member, readField(c, "id"), workspace.id);
  if (!grant) throw new Failure("not_found", "You have no such client here. It may be disconnected already.");
  return redirectWithNotice(c, tabPath(member, "Clients"), `${oneLine(grant.client)} is disconnected.`);
}

export const Clients: FC<{ member: Member; grants: ListedGrant[]; action: string }> = ({ member, grants, action }) =>
  grants.length === 0 ? (
    <Empty title="No client is signed in">
      Those that you allow in a browser, such as Claude or ChatGPT, are listed here.{" "}
      <a href={pathTo(member, "/connect")}>Connect one</a>.
    </Empty>
  ) : (
    <ul class="rows">
      {grants.map(({ id, client, workspace, scopes, createdAt }) => (
        <Row
          details={[
            scopes.includes(ACCOUNT_SCOPE) ? "all workspaces" : workspace,
            formatScopes(scopes),
            <LabelledTime label="connected" at={createdAt} />,
          ]}
          end={
            <Action c={member.c} action={action} send={{ id }} label={`Disconnect ${oneLine(client)}`} look="danger">
              Disconnect
            </Action>
          }
        >
          {oneLine(client)}
        </Row>
      ))}
    </ul>
  );
