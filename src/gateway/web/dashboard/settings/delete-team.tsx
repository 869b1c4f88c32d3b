import type { FC } from "hono/jsx";
import { describeProjects, type TeamDeletion } from "../../../../core/accounts/deletion.ts";
import { Failure } from "../../../../core/failure.ts";
import { workspacePath } from "../../../http/paths.ts";
import { deleteTeam, planTeamDeletion } from "../../../services/deletion/team.ts";
import { Form, Problem } from "../../pages/layout.tsx";
import { readField } from "../../pages/session.ts";
import { Action, Badge, Card, Facts, Row } from "../components.tsx";
import { formatCount, oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { redirectWithNotice, render } from "../shell.tsx";
import { Confirmation, ConfirmButtons } from "./frame.tsx";

const REMAINS = "Nobody can use it any more, but some of its data remains.";

/** Under the account and by id, since after the first step the team has neither members nor a name. */
export function teamDeletionPath(id: string): string {
  return `/account/teams/${id}/delete`;
}

export async function showTeamDeletion(member: Member, problem?: string): Promise<Response> {
  const { c } = member;
  const plan = await readPlan(member);
  const content = (
    <div class="stack slim">
      <Problem text={problem} />
      {plan.has_begun ? (
        <Card title="It is partly deleted">
          <p>{REMAINS}</p>
          <Action c={c} action={teamDeletionPath(plan.id)} look="danger">
            Carry on
          </Action>
        </Card>
      ) : (
        <Question member={member} plan={plan} typed={problem && readField(c, "confirm")} />
      )}
    </div>
  );
  return render(member, { title: `Delete the team ${plan.team}` }, content);
}

export async function deleteConfirmedTeam(member: Member): Promise<Response> {
  const { c } = member;
  const { id, team, has_begun } = await readPlan(member);
  if (!has_begun && readField(c, "confirm").trim() !== team) {
    throw new Failure("refused", "That is not the team's name. Nothing was deleted.");
  }
  if (await deleteTeam(member, id)) return redirectWithNotice(c, "/account", `The team ${team} is deleted.`);
  return redirectWithNotice(c, teamDeletionPath(id), "The deletion is not finished yet.");
}

/** A row for the account's list of workspaces. */
export const UnfinishedTeam: FC<{ member: Member; id: string; name: string }> = ({ member, id, name }) => (
  <Row
    details={[REMAINS]}
    end={
      <Action c={member.c} action={teamDeletionPath(id)} label={`Carry on deleting ${name}`}>
        Carry on
      </Action>
    }
  >
    {name} <Badge tone="warn">Partly deleted</Badge>
  </Row>
);

const Question: FC<{ member: Member; plan: TeamDeletion; typed: string | undefined }> = ({ member, plan, typed }) => {
  const facts = {
    Deleted: `${oneLine(describeProjects(plan))} with all errors, fixes and sessions, and the team's invitations and audit trail.`,
    Stopped: `The keys, clients and relays of its ${formatCount(plan.members, "member")} in this team.`,
    Kept: "Each member's account, private workspace and other teams.",
  };
  return (
    <Card title="This cannot be undone">
      <Facts facts={facts} />
      <p>
        To keep its memory, <a href={workspacePath(plan.team, "/settings/export")}>export a backup</a> first.
      </p>
      <Form c={member.c}>
        <Confirmation word={plan.team} typed={typed} />
        <ConfirmButtons back={workspacePath(plan.team, "/settings/members")}>Delete this team</ConfirmButtons>
      </Form>
    </Card>
  );
};

function readPlan(member: Member): Promise<TeamDeletion> {
  return planTeamDeletion(member, { id: member.c.req.param("id") ?? "" });
}
