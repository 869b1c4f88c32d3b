import * as z from "zod";
import { Email, TeamSlug } from "../../../../core/accounts/names.ts";
import { Failure, toResult } from "../../../../core/failure.ts";
import { workspacePath } from "../../../http/paths.ts";
import { disconnectClient, listClients } from "../../../services/accounts/credentials.ts";
import { createTeam } from "../../../services/accounts/teams.ts";
import { deleteAccount, planAccountDeletion } from "../../../services/deletion/deletion.ts";
import { listUnfinishedTeams } from "../../../services/deletion/team.ts";
import { isAddressShared, listIssuers } from "../../../services/sign-in/match-account.ts";
import { hasPassword } from "../../../services/sign-in/password.ts";
import { listProviders } from "../../../services/sign-in/providers/index.ts";
import { Field, Form, Problem, Submit, showPage, workspaceLabel } from "../../pages/layout.tsx";
import { parseForm, readField, redirectTo, signOut } from "../../pages/session.ts";
import { Action, Badge, Card, Facts, Row } from "../components.tsx";
import { oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { redirectWithNotice, render } from "../shell.tsx";
import { Clients } from "./clients.tsx";
import { UnfinishedTeam } from "./delete-team.tsx";
import { Confirmation } from "./frame.tsx";

const DELETION = { title: "Delete your account" };

const NewTeam = z.object({ team: TeamSlug });

/** `problem` is why a new team was refused. */
export async function showAccount(member: Member, problem?: string): Promise<Response> {
  const { c, user, workspaces } = member;
  const [grants, unfinished, issuers, isPasswordSet, isShared] = await Promise.all([
    listClients(member),
    listUnfinishedTeams(member),
    listIssuers(c.env, user.id),
    hasPassword(c.env, user),
    isAddressShared(c.env, user),
  ]);
  const content = (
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
              {unfinished.map((team) => (
                <UnfinishedTeam member={member} {...team} />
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
            {isShared && (
              <p class="quiet">
                Another account has this address. It shares nothing with this one. If you made both, each opens with its
                own password.
              </p>
            )}
            <p>
              <a class="button" href="/password">
                {isPasswordSet ? "Change your password" : "Set a password"}
              </a>
            </p>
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
    </>
  );
  return render(member, { title: "Your account" }, content);
}

export async function addTeam(member: Member): Promise<Response> {
  const { team } = parseForm(NewTeam, member.c);
  await createTeam(member, team);
  return redirectWithNotice(member.c, workspacePath(team), `You are the owner of ${team}.`);
}

/** Any of the user's clients, in whichever workspace. One that has gone already is no fault. */
export async function disconnectAnyClient(member: Member): Promise<Response> {
  const { c } = member;
  const grant = await disconnectClient(member, readField(c, "id"));
  if (!grant) return redirectTo(c, "/account");
  return redirectWithNotice(c, "/account", `${oneLine(grant.client)} is disconnected.`);
}

export async function showDeletion(member: Member, problem?: string): Promise<Response> {
  const { c, user } = member;
  const plan = await toResult(() => planAccountDeletion(member));
  if (!plan.ok) return render(member, DELETION, <Problem text={plan.error.message} />);
  const { teams_deleted, teams_left } = plan.value;
  const alone = teams_deleted.map((slug) => `, and the team ${slug}`).join("");
  const facts = {
    Deleted: `Your private workspace${alone}, with all projects, errors and fixes.`,
    Stopped: "All your keys, clients and relays.",
    Kept: teams_left.length > 0 && `What you added to ${teams_left.join(", ")}, without your address.`,
  };
  const content = (
    <div class="stack slim">
      <Problem text={problem} />
      <Card title="This cannot be undone">
        <Facts facts={facts} />
        <Form c={c}>
          <Confirmation word={user.email} typed={problem && readField(c, "confirm")} />
          <button type="submit" class="danger">
            Delete my account
          </button>
        </Form>
      </Card>
    </div>
  );
  return render(member, DELETION, content);
}

export async function deleteOwnAccount(member: Member): Promise<Response> {
  const { c, user } = member;
  if (Email.safeParse(readField(c, "confirm")).data !== user.email) {
    throw new Failure("refused", "That is not your address. Nothing was deleted.");
  }
  if (!(await deleteAccount(member))) {
    return showDeletion(member, "Your account is only partly deleted so far. Press the button again to carry on.");
  }
  await signOut(c);
  c.set("user", undefined);
  return showPage(c, "Your account is deleted", <p>Its keys, clients and relays have stopped.</p>);
}
