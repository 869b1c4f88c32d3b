import type { FC } from "hono/jsx";
import { Failure } from "../../../../core/failure.ts";
import { ACCOUNT_SCOPE } from "../../../../core/principal.ts";
import { pathTo } from "../../../http/paths.ts";
import { disconnectClient, type ListedGrant, listWorkspaceClients } from "../../../services/accounts/credentials.ts";
import { readField } from "../../pages/session.ts";
import { Action, Card, Empty, LabelledTime, Row } from "../components.tsx";
import { oneLine } from "../format.ts";
import { type Member, may } from "../member.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { formatScopes, paginate, renderTab, tabPath } from "./frame.tsx";

export async function showClients(member: Member): Promise<Response> {
  const { shown, pager } = paginate(member, "Clients", await listWorkspaceClients(member));
  const isManaging = member.workspace.kind === "team" && may(member, "manage");
  const title = isManaging ? "Clients in this team" : "Your clients in this workspace";
  const content = (
    <>
      <Card title={title} aside={<a href="/account#clients">All of yours</a>}>
        <Clients
          member={member}
          grants={shown}
          action={tabPath(member, "Clients", "/revoke")}
          showsWhose={isManaging}
        />
      </Card>
      {pager}
    </>
  );
  return renderTab(member, "Clients", content);
}

export async function revokeClient(member: Member): Promise<Response> {
  const { c, workspace } = member;
  const grant = await disconnectClient(member, readField(c, "id"), workspace.id);
  if (!grant) throw new Failure("not_found", "There is no such client here. It may be disconnected already.");
  return redirectWithNotice(c, tabPath(member, "Clients"), `${oneLine(grant.client)} is disconnected.`);
}

/** Each row names its workspace, or with `showsWhose` its user. */
type ClientsProps = { member: Member; grants: ListedGrant[]; action: string; showsWhose?: boolean };

export const Clients: FC<ClientsProps> = ({ member, grants, action, showsWhose }) =>
  grants.length === 0 ? (
    <Empty title="No client is signed in">
      Those that you allow in a browser, such as Claude or ChatGPT, are listed here.{" "}
      <a href={pathTo(member, "/connect")}>Connect one</a>.
    </Empty>
  ) : (
    <ul class="rows">
      {grants.map(({ id, client, userId, email, workspace, scopes, createdAt }) => (
        <Row
          details={[
            scopes.includes(ACCOUNT_SCOPE) ? "all workspaces" : showsWhose ? oneLine(email) : workspace,
            formatScopes(scopes),
            <LabelledTime label="connected" at={createdAt} />,
          ]}
          end={
            <Action
              c={member.c}
              action={action}
              send={{ id }}
              label={`Disconnect ${oneLine(client)}${userId === member.user.id ? "" : ` of ${oneLine(email)}`}`}
              look="danger"
            >
              Disconnect
            </Action>
          }
        >
          {oneLine(client)}
        </Row>
      ))}
    </ul>
  );
