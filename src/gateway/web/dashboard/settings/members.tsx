import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import * as z from "zod";
import { Email } from "../../../../core/accounts/names.ts";
import { ROLES, type Role } from "../../../../core/principal.ts";
import { invitationUrl } from "../../../http/addresses.ts";
import {
  INVITATION_DAYS,
  inviteMember,
  readTeam,
  removeMember,
  setRole,
  withdrawInvitation,
} from "../../../services/accounts/teams.ts";
import { Problem } from "../../pages/layout.tsx";
import type { PageEnv } from "../../pages/session.ts";
import { asMember, handleChange, type Member, may } from "../member.tsx";
import { Card, Empty, Facts, Row } from "../parts/blocks.tsx";
import { parseForm } from "../parts/forms.tsx";
import { Badge, formatCount, oneLine } from "../parts/text.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { paginate, renderTab, ShownOnce, tabPath } from "./frame.tsx";
import { Invitations, Invite, RoleMenu } from "./roster.tsx";

const ByEmail = z.object({ email: Email });
const NewInvitation = ByEmail.extend({ role: z.enum(ROLES).default("member") });
const NewRole = ByEmail.extend({ role: z.enum(ROLES) });

const ROLE_DESCRIPTIONS: Record<Role, string> = {
  owner: "Can do everything.",
  admin: "Manages the team, except its owners.",
  member: "Reads and adds to memory, and runs a relay.",
  viewer: "Only reads.",
};

export const membersPages = new Hono<PageEnv>();

export const membersPage = asMember("read", showMembers);

membersPages.get("/", membersPage);
membersPages.post(
  "/",
  handleChange(
    "manage",
    async (member) => {
      const { c, workspace } = member;
      const { email, role } = parseForm(NewInvitation, c);
      const link = invitationUrl(c, await inviteMember(member, workspace.name, email, role));
      const advice = `No mail is sent, so pass it on yourself. It works once, for ${INVITATION_DAYS} days.`;
      return showMembers(
        member,
        undefined,
        <ShownOnce title={`The link for ${email}`} secret={link} advice={advice} />,
      );
    },
    showMembers,
  ),
);

membersPages.post(
  "/withdraw",
  handleChange("manage", async (member) => {
    const { c, workspace } = member;
    const { email } = parseForm(ByEmail, c);
    await withdrawInvitation(member, workspace.name, email);
    return redirectWithNotice(c, tabPath(member, "Members"), `The invitation to ${email} is withdrawn.`);
  }),
);

membersPages.post(
  "/role",
  handleChange("manage", async (member) => {
    const { c, workspace } = member;
    const { email, role } = parseForm(NewRole, c);
    await setRole(member, workspace.name, email, role);
    return redirectWithNotice(c, tabPath(member, "Members"), `The role of ${email} is now ${role}.`);
  }),
);

membersPages.post(
  "/remove",
  handleChange("manage", async (member) => {
    const { c, user, workspace } = member;
    const { email } = parseForm(ByEmail, c);
    await removeMember(member, workspace.name, email);
    return redirectWithNotice(
      c,
      email === user.email ? "/account" : tabPath(member, "Members"),
      `${email} is out of the team.`,
    );
  }),
);

membersPages.post(
  "/leave",
  handleChange("read", async (member) => {
    const { c, user, workspace } = member;
    await removeMember(member, workspace.name, user.email);
    return redirectWithNotice(c, "/account", `You have left ${workspace.name}.`);
  }),
);

async function showMembers(member: Member, problem?: string, newLink?: Child): Promise<Response> {
  const { user, workspace } = member;
  if (workspace.kind === "private") return renderTab(member, "Members", <PrivateWorkspace problem={problem} />);
  const { roster } = await readTeam(member, workspace.name);
  const { shown: teammates, pager } = paginate(member, "Members", roster.members);
  const owners = roster.members.filter(({ role }) => role === "owner");
  return renderTab(
    member,
    "Members",
    <>
      {newLink}
      <Problem text={problem} />
      <div class="columns">
        <div class="stack">
          <Card title="Members" aside={<small>{formatCount(roster.members.length, "person", "people")}</small>}>
            <ul class="rows people">
              {teammates.map((each) => (
                <Row
                  end={<RoleMenu member={member} of={each} isLastOwner={owners.length === 1 && owners[0] === each} />}
                >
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
        </div>
      </div>
    </>,
  );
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
