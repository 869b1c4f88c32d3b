import * as z from "zod";
import { callAccount } from "../../client/login.ts";
import { describeProjects, TeamDeletion } from "../../core/accounts/deletion.ts";
import { type Confirmable, confirmDeletion, DeletionStep, repeatUntilDeleted } from "../deleting.ts";
import { type Format, formatTable, oneLine, print } from "../terminal.ts";

const Member = z.object({ email: z.string(), role: z.string() });
const Roster = z.object({ members: z.array(Member), invitations: z.array(Member.extend({ expires_at: z.string() })) });
const Invited = Member.extend({ url: z.string(), expires_in_days: z.number() });
const Removed = z.object({ removed: z.string() });

const teamPath = (team: string): string => `/teams/${encodeURIComponent(team)}`;

export async function create(slug: string, options: Format): Promise<void> {
  const answer = await callAccount("/teams", z.object({ team: z.string() }), { team: slug });
  const team = oneLine(answer.team);
  const prose = `You own the team ${team}. Next:\n  dejabug team invite ${team} EMAIL\n  dejabug workspace use ${team}   (in a checkout)`;
  print(options, answer, prose);
}

export async function members(team: string, options: Format): Promise<void> {
  const answer = await callAccount(teamPath(team), Roster);
  const joined = answer.members.map((member) => ({ ...member, status: "joined" }));
  const until = (time: string): string => `invited until ${time.slice(0, 10)}`;
  const invited = answer.invitations.map(({ expires_at, ...who }) => ({ ...who, status: until(expires_at) }));
  print(options, answer, formatTable([...joined, ...invited]));
}

export async function invite(team: string, email: string, options: Format & { role?: string }): Promise<void> {
  const answer = await callAccount(`${teamPath(team)}/invite`, Invited, { email, role: options.role });
  const terms = `Send this link to ${answer.email}, to join as ${answer.role}. It works once, for ${answer.expires_in_days} days:`;
  print(options, answer, `${oneLine(terms)}\n${oneLine(answer.url)}`);
}

export async function role(team: string, email: string, role: string, options: Format): Promise<void> {
  const answer = await callAccount(`${teamPath(team)}/role`, Member, { email, role });
  print(options, answer, oneLine(`The role of ${answer.email} in ${team} is now ${answer.role}.`));
}

export async function remove(team: string, email: string, options: Format): Promise<void> {
  const answer = await callAccount(`${teamPath(team)}/remove`, Removed, { email });
  const prose = oneLine(`${answer.removed} is out of ${team}. Their keys and clients for it stop within 5 s.`);
  print(options, answer, prose);
}

export async function leave(team: string, options: Format): Promise<void> {
  const answer = await callAccount(`${teamPath(team)}/leave`, Removed, {});
  print(options, answer, oneLine(`You have left ${team}. Your keys and clients for it stop within 5 s.`));
}

export async function deleteTeam(team: string, options: Confirmable): Promise<void> {
  const plan = await callAccount(`${teamPath(team)}/deletion`, TeamDeletion);
  const people = plan.members === 1 ? "its one member" : `its ${plan.members} members`;
  const lost = plan.has_begun
    ? `what is left of the team ${plan.team}, whose deletion stopped halfway`
    : `the team ${plan.team}: ${describeProjects(plan)} with all errors, fixes and sessions, its audit trail, and the keys, clients and relays that ${people} had in it`;
  await confirmDeletion(`This deletes ${lost}.`, plan.team, options);
  await repeatUntilDeleted(() => callAccount("/teams/deletion", DeletionStep, { id: plan.id }));
  const next = "In each checkout that was bound to it, run `dejabug workspace use NAME`.";
  print(options, plan, `${oneLine(`Deleted ${lost}.`)}\n${next}`);
}
