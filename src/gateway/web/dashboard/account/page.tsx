import { listLiveGrants } from "../../../../db/grants.ts";
import { listIssuers } from "../../../../db/identities.ts";
import { listProviders } from "../../../services/sign-in/providers/index.ts";
import { Field, Form, Problem, Submit } from "../../pages/layout.tsx";
import { field } from "../../pages/visit.ts";
import type { Member } from "../member.tsx";
import { Card, Row } from "../parts/blocks.tsx";
import { Action } from "../parts/forms.tsx";
import { Badge } from "../parts/text.tsx";
import { workspacePath } from "../paths.ts";
import { Clients } from "../settings/clients.tsx";
import { render, workspaceLabel } from "../shell.tsx";

/** `problem` is why a new team was refused. */
export async function showAccount(member: Member, problem?: string): Promise<Response> {
  const { c, user, places } = member;
  const [grants, issuers] = await Promise.all([listLiveGrants(c.env, user.id), listIssuers(c.env, user.id)]);
  return render(
    member,
    { title: "Your account" },
    <>
      <Problem text={problem} />
      <div class="columns">
        <div class="stack">
          <Card title="Workspaces">
            <ul class="rows">
              {places.map((place) => (
                <Row end={<small>{place.kind === "private" ? "only you" : place.role}</small>}>
                  <a href={workspacePath(place.name)}>{workspaceLabel(place)}</a>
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
                input={{ name: "team", value: problem && field(c, "team"), autocapitalize: "none", maxlength: 63 }}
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
