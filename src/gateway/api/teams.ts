import { type Context, Hono } from "hono";
import * as z from "zod";
import { Email, NewEmail, TeamSlug } from "../../core/accounts/names.ts";
import { isManager } from "../../core/accounts/roster.ts";
import { ROLES } from "../../core/principal.ts";
import { getCaller } from "../auth/authenticate.ts";
import { invitationUrl } from "../http/addresses.ts";
import type { AppEnv } from "../http/env.ts";
import { parseArguments, parseBody } from "../http/parse-arguments.ts";
import {
  createTeam,
  INVITATION_DAYS,
  inviteMember,
  readTeam,
  removeMember,
  setRole,
} from "../services/accounts/teams.ts";
import { deleteTeam, planTeamDeletion } from "../services/deletion/team.ts";

const Team = z.strictObject({ team: TeamSlug });
const ByEmail = z.strictObject({ email: Email });
const NewRole = ByEmail.extend({ role: z.enum(ROLES) });
const NewInvitation = ByEmail.extend({ email: NewEmail, role: z.enum(ROLES).default("member") });
/** An id, since by the next step the name may be that of a new team. */
const ById = z.strictObject({ id: z.string().max(100) });

export const teams = new Hono<AppEnv>();

const readSlug = (c: Context<AppEnv>): string => parseArguments(Team, { team: c.req.param("team") }).team;

teams.post("/", async (c) => {
  const { team } = await parseBody(Team, c.req.raw);
  await createTeam(getCaller(c), team);
  return c.json({ team });
});

teams.get("/:team", async (c) => {
  const { roster, self } = await readTeam(getCaller(c), readSlug(c));
  const invitations = isManager(self.role) ? roster.invitations : [];
  return c.json({
    members: roster.members.map(({ email, role }) => ({ email, role })),
    invitations: invitations.map(({ email, role, expiresAt }) => ({ email, role, expires_at: expiresAt })),
  });
});

teams.post("/:team/invite", async (c) => {
  const { email, role } = await parseBody(NewInvitation, c.req.raw);
  const secret = await inviteMember(getCaller(c), readSlug(c), email, role);
  return c.json({ email, role, url: invitationUrl(c, secret), expires_in_days: INVITATION_DAYS });
});

teams.post("/:team/role", async (c) => {
  const { email, role } = await parseBody(NewRole, c.req.raw);
  await setRole(getCaller(c), readSlug(c), email, role);
  return c.json({ email, role });
});

teams.post("/:team/remove", async (c) => {
  const { email } = await parseBody(ByEmail, c.req.raw);
  await removeMember(getCaller(c), readSlug(c), email);
  return c.json({ removed: email });
});

teams.post("/:team/leave", async (c) => {
  const { user } = c.var.principal;
  await removeMember(getCaller(c), readSlug(c), user.email);
  return c.json({ removed: user.email });
});

teams.get("/:team/deletion", async (c) => c.json(await planTeamDeletion(getCaller(c), { name: readSlug(c) })));

teams.post("/deletion", async (c) => {
  const { id } = await parseBody(ById, c.req.raw);
  return c.json({ done: await deleteTeam(getCaller(c), id) });
});
