import type { Child, FC } from "hono/jsx";
import * as z from "zod";
import { Email, NewEmail } from "../../../../core/accounts/names.ts";
import {
  checkManages,
  checkRemoval,
  checkRoleChange,
  manages,
  type TeamMember,
} from "../../../../core/accounts/roster.ts";
import { Failure } from "../../../../core/failure.ts";
import { ROLES, type Role } from "../../../../core/principal.ts";
import { invitationUrl } from "../../../http/addresses.ts";
import {
  INVITATION_DAYS,
  type Invitation,
  inviteMember,
  readTeam,
  removeMember,
  setRole,
  withdrawInvitation,
} from "../../../services/accounts/teams.ts";
import { Field, Form, Problem, Submit } from "../../pages/layout.tsx";
import { parseForm, readField } from "../../pages/session.ts";
import { Action, Badge, Card, Empty, Facts, LabelledTime, Row, Select } from "../components.tsx";
import { formatCount, oneLine } from "../format.ts";
import { type Answer, type Member, may } from "../member.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { teamDeletionPath } from "./delete-team.tsx";
import { ConfirmButtons, paginate, renderTab, ShownOnce, tabPath } from "./frame.tsx";

const ByEmail = z.object({ email: Email });
const NewInvitation = ByEmail.extend({ email: NewEmail, role: z.enum(ROLES).default("member") });
const NewRole = ByEmail.extend({ role: z.enum(ROLES) });

const ROLE_DESCRIPTIONS: Record<Role, string> = {
  owner: "Can do everything.",
  admin: "Manages the team, except its owners.",
  member: "Reads and adds to memory, and runs a relay.",
  viewer: "Only reads.",
};

const OWNER_POWERS = "can remove any member, including you, export all that the team has stored, and delete the team.";

export async function invite(member: Member): Promise<Response> {
  const { c, workspace } = member;
  const { email, role } = parseForm(NewInvitation, c);
  if (role === "owner" && !isConfirmed(member)) {
    checkManages({ ...member.user, role: member.role }, role);
    const effects = `Whoever accepts the invitation ${OWNER_POWERS}`;
    const question = `Invite ${email} as an owner?`;
    return askToConfirm(member, { question, effects, button: "Invite as owner", send: { email, role } });
  }
  const link = invitationUrl(c, await inviteMember(member, workspace.name, email, role));
  const advice = `No mail is sent, so pass it on yourself. It works once, for ${INVITATION_DAYS} days.`;
  return showMembers(member, undefined, <ShownOnce title={`The link for ${email}`} secret={link} advice={advice} />);
}

export async function withdraw(member: Member): Promise<Response> {
  const { c, workspace } = member;
  const { email } = parseForm(ByEmail, c);
  await withdrawInvitation(member, workspace.name, email);
  return redirectWithNotice(c, tabPath(member, "Members"), `The invitation to ${email} is withdrawn.`);
}

export async function changeRole(member: Member): Promise<Response> {
  const { c, workspace } = member;
  const { email, role } = parseForm(NewRole, c);
  if (role === "owner" && !isConfirmed(member)) {
    await checkChange(member, email, (members, self, target) => checkRoleChange(members, self, target, role));
    const [question, effects] = [`Make ${email} an owner?`, `An owner ${OWNER_POWERS}`];
    return askToConfirm(member, { question, effects, button: "Make owner", send: { email, role } });
  }
  await setRole(member, workspace.name, email, role);
  return redirectWithNotice(c, tabPath(member, "Members"), `The role of ${email} is now ${role}.`);
}

export async function remove(member: Member): Promise<Response> {
  const { c, user, workspace } = member;
  const { email } = parseForm(ByEmail, c);
  if (!isConfirmed(member)) {
    await checkChange(member, email, checkRemoval);
    const question = `Remove ${email} from ${workspace.name}?`;
    const effects = describeDeparture("Their", "they");
    return askToConfirm(member, { question, effects, button: "Remove from the team", send: { email } });
  }
  await removeMember(member, workspace.name, email);
  const next = email === user.email ? "/account" : tabPath(member, "Members");
  return redirectWithNotice(c, next, `${email} is out of the team.`);
}

export async function leave(member: Member): Promise<Response> {
  const { c, user, workspace } = member;
  if (!isConfirmed(member)) {
    await checkChange(member, user.email, checkRemoval);
    const effects = describeDeparture("Your", "you");
    return askToConfirm(member, { question: `Leave ${workspace.name}?`, effects, button: "Leave the team", send: {} });
  }
  await removeMember(member, workspace.name, user.email);
  return redirectWithNotice(c, "/account", `You have left ${workspace.name}.`);
}

function isConfirmed({ c }: Member): boolean {
  return readField(c, "confirmed") === "yes";
}

/** Throws what the change itself would, so that nobody is asked to confirm something that is then refused. */
async function checkChange(member: Member, email: string, check: typeof checkRemoval): Promise<void> {
  const { roster, self } = await readTeam(member, member.workspace.name);
  const target = roster.members.find((each) => each.email === email);
  if (!target) throw new Failure("not_found", `${email} is not in this team.`);
  check(roster.members, self, target);
}

function describeDeparture(whose: string, who: string): string {
  return `${whose} keys, clients and relays in this team stop for good, including any of those keys that CI uses. What ${who} added to the team's memory stays. Coming back takes a new invitation.`;
}

type Question = { question: string; effects: string; button: string; send: Record<string, string> };

/** Its form sends the same fields to the same address again, confirmed. */
function askToConfirm(member: Member, { question, effects, button, send }: Question): Answer {
  const content = (
    <div class="stack slim">
      <Card title={question}>
        <p>{effects}</p>
        <Form c={member.c} hidden={{ ...send, confirmed: "yes" }}>
          <ConfirmButtons back={tabPath(member, "Members")}>{button}</ConfirmButtons>
        </Form>
      </Card>
    </div>
  );
  return renderTab(member, "Members", content);
}

export async function showMembers(member: Member, problem?: string, newLink?: Child): Promise<Response> {
  const { user, workspace } = member;
  if (workspace.kind === "private") return renderTab(member, "Members", <PrivateWorkspace problem={problem} />);
  const { roster } = await readTeam(member, workspace.name);
  const { shown: teammates, pager } = paginate(member, "Members", roster.members);
  const owners = roster.members.filter(({ role }) => role === "owner");
  const lastOwner = owners.length === 1 ? owners[0] : undefined;
  const content = (
    <>
      {newLink}
      <Problem text={problem} />
      <div class="columns">
        <div class="stack">
          <Card title="Members" aside={<small>{formatCount(roster.members.length, "person", "people")}</small>}>
            <ul class="rows people">
              {teammates.map((each) => (
                <Row end={<RoleMenu member={member} of={each} isLastOwner={each === lastOwner} />}>
                  {oneLine(each.email)} {each.id === user.id && <Badge>you</Badge>}
                </Row>
              ))}
            </ul>
          </Card>
          {pager}
          {may(member, "manage") && <Invitations member={member} invitations={roster.invitations} />}
        </div>
        <div class="stack">
          {may(member, "manage") && <Invite member={member} wasRefused={problem !== undefined} />}
          <Card title="Roles">
            <Facts facts={ROLE_DESCRIPTIONS} />
          </Card>
          {member.role === "owner" && (
            <Card title="Deleting">
              <p class="quiet">The next page shows what would go.</p>
              <p>
                <a class="button danger" href={teamDeletionPath(workspace.id)}>
                  Delete this team…
                </a>
              </p>
            </Card>
          )}
        </div>
      </div>
    </>
  );
  return renderTab(member, "Members", content);
}

const PrivateWorkspace: FC<{ problem: string | undefined }> = ({ problem }) => (
  <>
    <Problem text={problem} />
    <Card>
      <Empty title="This workspace is yours alone">
        To share what your agents learn, <a href="/account#teams">make a team</a>.
      </Empty>
    </Card>
  </>
);

/** The last owner can neither step down nor leave. */
const RoleMenu: FC<{ member: Member; of: TeamMember; isLastOwner: boolean }> = ({ member, of, isLastOwner }) => {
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
            {each === "owner" ? "Make owner…" : `Make ${each}`}
          </Action>
        ))}
        <Action c={c} action={tabPath(member, "Members", isSelf ? "/leave" : "/remove")} send={{ email }} look="danger">
          {isSelf ? "Leave the team…" : "Remove from the team…"}
        </Action>
      </div>
    </details>
  );
};

const Invitations: FC<{ member: Member; invitations: Invitation[] }> = ({ member, invitations }) => (
  <Card title="Invitations">
    {invitations.length === 0 && <Empty title="None is open">An invitation stays here until it is accepted.</Empty>}
    <ul class="rows">
      {invitations.map((invitation) => (
        <InvitationRow member={member} invitation={invitation} />
      ))}
    </ul>
  </Card>
);

const InvitationRow: FC<{ member: Member; invitation: Invitation }> = ({ member, invitation }) => {
  const { email, role, expiresAt } = invitation;
  const label = `Withdraw the invitation to ${oneLine(email)}`;
  const button = manages(member.role, role) && (
    <Action c={member.c} action={tabPath(member, "Members", "/withdraw")} send={{ email }} label={label}>
      Withdraw
    </Action>
  );
  return (
    <Row details={[role, <LabelledTime label="expires" at={expiresAt} />]} end={button}>
      {oneLine(email)}
    </Row>
  );
};

const Invite: FC<{ member: Member; wasRefused: boolean }> = ({ member, wasRefused }) => {
  const { c } = member;
  const typed = (name: string): string | undefined => (wasRefused ? readField(c, name) : undefined);
  const options = ROLES.filter((role) => manages(member.role, role)).map((role): [Role, Role] => [role, role]);
  return (
    <Card title="Invite a teammate" id="invite">
      <Form c={c} action={tabPath(member, "Members")}>
        <Field
          label="Email"
          input={{ name: "email", value: typed("email"), inputmode: "email", autocapitalize: "none", maxlength: 254 }}
        />
        <Select label="Role" name="role" value={typed("role") || "member"} options={options} />
        <Submit>Invite</Submit>
      </Form>
    </Card>
  );
};
