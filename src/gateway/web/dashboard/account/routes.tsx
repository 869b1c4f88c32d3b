import { Hono } from "hono";
import * as z from "zod";
import { TeamSlug } from "../../../../core/accounts/names.ts";
import { workspacePath } from "../../../http/paths.ts";
import { disconnectClient, listClients } from "../../../services/accounts/credentials.ts";
import { createTeam } from "../../../services/accounts/teams.ts";
import { listIssuers } from "../../../services/sign-in/match-account.ts";
import { listProviders } from "../../../services/sign-in/providers/index.ts";
import { Field, Form, Problem, Submit, workspaceLabel } from "../../pages/layout.tsx";
import { type PageEnv, readField, redirectTo } from "../../pages/session.ts";
import type { Member } from "../member.tsx";
import { asMember, handleChange } from "../member.tsx";
import { Card, Row } from "../parts/blocks.tsx";
import { Action, parseForm } from "../parts/forms.tsx";
import { Badge, oneLine } from "../parts/text.tsx";
import { Clients } from "../settings/clients.tsx";
import { redirectWithNotice, render } from "../shell.tsx";
import { deletionPages } from "./deletion.tsx";

const NewTeam = z.object({ team: TeamSlug });

export const accountPages = new Hono<PageEnv>();

accountPages.get("/", asMember("read", showAccount));

accountPages.post(
  "/",
  handleChange(
    "read",
    async (member) => {
      const { team } = parseForm(NewTeam, member.c);
      await createTeam(member, team);
      return redirectWithNotice(member.c, workspacePath(team), `You are the owner of ${team}.`);
    },
    showAccount,
  ),
);

accountPages.route("/delete", deletionPages);

/** Any of the user's clients, in whichever workspace. One that has gone already is no fault. */
export const disconnect = handleChange("read", async (member) => {
  const { c } = member;
  const grant = await disconnectClient(member, readField(c, "id"));
  return grant
    ? redirectWithNotice(c, "/account", `${oneLine(grant.client)} is disconnected.`)
    : redirectTo(c, "/account");
});

/** `problem` is why a new team was refused. */
async function showAccount(member: Member, problem?: string): Promise<Response> {
  const { c, user, workspaces } = member;
  const [grants, issuers] = await Promise.all([listClients(member), listIssuers(c.env, user.id)]);
  return render(
    member,
    { title: "Your account" },
    <>
      <Problem text={problem} />
      <div class="columns">
        <div class="stack">
          <Card title="Workspaces">
            <ul class="rows">
              {workspaces.map((workspace) => (
                <Row end={<small>{workspace.kind === "private" ? "only you" : workspace.role}</small>}>
                  <a href={workspacePath(workspace.name)}>{workspaceLabel(workspace)}</a>
                </Row>
              ))}
            </ul>
          </Card>
          <Card title="Connected clients" id="clients">
            <Clients member={member} grants={grants} action="/disconnect" />
          </Card>
        </div>
        <div class="stack">
          <Card title="New team" id="teams">
            <Form c={c} action="/account">
              <Field
                label="Team name"
                hint="Letters, digits, hyphens and underscores."
                input={{ name: "team", value: problem && readField(c, "team"), autocapitalize: "none", maxlength: 63 }}
              />
              <Submit>Create team</Submit>
            </Form>
          </Card>
          <Card title="Signing in">
            <p>Signed in as {user.email}.</p>
            {listProviders(c.env).map(({ id, name, issuer }) =>
              issuers.includes(issuer) ? (
                <p>
                  {name} <Badge tone="good">Linked</Badge>
                </p>
              ) : (
                <Action c={c} action={`/sign-in/${id}`} send={{ link: "yes", next: "/account" }}>
                  Link {name}
                </Action>
              ),
            )}
          </Card>
          <Card title="Deleting">
            <p class="quiet">The next page shows what would go, and what would stay.</p>
            <p>
              <a class="button danger" href="/account/delete">
                Delete your account…
              </a>
            </p>
          </Card>
        </div>
      </div>
    </>,
  );
}
