import type { FC } from "hono/jsx";
import { manages, type TeamMember } from "../../../../core/accounts/roster.ts";
import { ROLES } from "../../../../core/principal.ts";
import type { Invitation } from "../../../services/accounts/teams.ts";
import { Field, Form, Submit } from "../../pages/layout.tsx";
import { readField } from "../../pages/session.ts";
import type { Member } from "../member.tsx";
import { Card, Empty, Row } from "../parts/blocks.tsx";
import { Action, Select } from "../parts/forms.tsx";
import { oneLine, Time } from "../parts/text.tsx";
import { tabPath } from "./frame.tsx";

/** The last owner can neither step down nor leave. */
export const RoleMenu: FC<{ member: Member; of: TeamMember; isLastOwner: boolean }> = ({ member, of, isLastOwner }) => {
  const { c, user } = member;
  const { email, role } = of;
  const [isSelf, isManaged] = [of.id === user.id, manages(member.role, role)];
  if (isLastOwner || !(isSelf || isManaged)) return <span class="role">{role}</span>;
  const others = isManaged ? ROLES.filter((each) => each !== role && manages(member.role, each)) : [];
  return (
    <details class="menu end" name="menu">
      <summary aria-label={`${role}: change ${oneLine(email)}`}>{role}</summary>
      <div>
        {others.map((each) => (
          <Action c={c} action={tabPath(member, "Members", "/role")} send={{ email, role: each }}>
            Make {each}
          </Action>
        ))}
        <Action c={c} action={tabPath(member, "Members", isSelf ? "/leave" : "/remove")} send={{ email }} look="danger">
          {isSelf ? "Leave the team" : "Remove from the team"}
        </Action>
        <small class="caution">That ends {isSelf ? "your" : "their"} keys, clients and relays here.</small>
      </div>
    </details>
  );
};

export const Invitations: FC<{ member: Member; invitations: Invitation[] }> = ({ member, invitations }) => (
  <Card title="Invitations">
    {invitations.length === 0 && <Empty title="None is open">An invitation stays here until it is accepted.</Empty>}
    <ul class="rows">
      {invitations.map(({ email, role, expiresAt }) => (
        <Row
          details={[
            role,
            <>
              expires <Time at={expiresAt} />
            </>,
          ]}
          end={
            manages(member.role, role) && (
              <Action
                c={member.c}
                action={tabPath(member, "Members", "/withdraw")}
                send={{ email }}
                label={`Withdraw the invitation to ${oneLine(email)}`}
              >
                Withdraw
              </Action>
            )
          }
        >
          {oneLine(email)}
        </Row>
      ))}
    </ul>
  </Card>
);

export const Invite: FC<{ member: Member; wasRefused: boolean }> = ({ member, wasRefused }) => {
  const { c } = member;
  const typed = (name: string): string | undefined => (wasRefused ? readField(c, name) : undefined);
  const roles = ROLES.filter((role) => manages(member.role, role));
  return (
    <Card title="Invite a teammate" id="invite">
      <Form c={c} action={tabPath(member, "Members")}>
        <Field
          label="Email"
          input={{ name: "email", value: typed("email"), inputmode: "email", autocapitalize: "none", maxlength: 254 }}
        />
        <Select
          label="Role"
          name="role"
          value={typed("role") || "member"}
          options={roles.map((role) => [role, role])}
        />
        <Submit>Invite</Submit>
      </Form>
    </Card>
  );
};
