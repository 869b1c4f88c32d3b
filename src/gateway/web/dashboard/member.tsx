import type { Handler } from "hono";
import { isManager } from "../../../core/accounts/roster.ts";
import { Failure } from "../../../core/failure.ts";
import { type Role, roleAllows, SCOPES, type User, type UserWorkspace } from "../../../core/principal.ts";
import { setErrorStatus } from "../../http/failures.ts";
import { listWorkspaces, recoverGate } from "../../services/accounts/teams.ts";
import { throttle } from "../../services/auth/throttle.ts";
import type { Caller } from "../../services/caller.ts";
import { SESSION_SECONDS } from "../../services/sign-in/sessions.ts";
import { Problem, Unsaved } from "../pages/layout.tsx";
import { askToSignIn, cookie, type PageContext, type PageEnv } from "../pages/session.ts";
import { render } from "./shell.tsx";

const LAST_WORKSPACE = "dejabug_workspace";

/** A signed-in user in one of their workspaces. Pages pass it to services as their caller. */
export interface Member extends Caller {
  c: PageContext;
  user: User;
  /** All of the user's workspaces. */
  workspaces: UserWorkspace[];
}

const NEEDS = {
  read: { allows: () => true, refusal: "" },
  write: {
    allows: (role: Role) => roleAllows(role, "memory:write"),
    refusal: "A viewer cannot change anything here. Ask an owner or admin to make you a member.",
  },
  manage: { allows: isManager, refusal: "Only an owner or admin can do that." },
} as const;
export type Need = keyof typeof NEEDS;

export function may({ role }: Member, need: Need): boolean {
  return NEEDS[need].allows(role);
}

/** A route must say what it needs, so the check cannot be forgotten. A stranger's workspace looks like a missing one. */
export function asMember(need: Need, answer: (member: Member) => Response | Promise<Response>): Handler<PageEnv> {
  return async (c) => {
    const { user } = c.var;
    if (!user) return c.req.method === "POST" ? askToSignIn(c, findFormPage(c)) : askToSignIn(c);
    const workspaces = await listWorkspaces({ env: c.env, user });
    const chosen = chooseWorkspace(c, workspaces);
    if (!chosen) throw new Failure("not_found", "You are in no workspace of that name.");
    c.set("workspace", chosen);
    const { role, ...workspace } = chosen;
    const scopes = SCOPES.filter((scope) => roleAllows(role, scope));
    const member = { env: c.env, user, workspace, role, scopes, receivedAt: Date.now(), c, workspaces };
    try {
      if (!may(member, need)) throw new Failure("forbidden", NEEDS[need].refusal);
      await recoverGate(member);
      return await answer(member);
    } catch (error) {
      const { message } = await setErrorStatus(error, c);
      return render(member, { title: "That did not work" }, [<Problem text={message} />, <Unsaved c={c} />]);
    }
  };
}

/** The page that a POST came from. The form's own address may not answer a GET. */
function findFormPage(c: PageContext): string {
  const from = URL.parse(c.req.header("Referer") ?? "");
  return from ? from.pathname + from.search : "/";
}

/** The one that the address names. Where it names none: the last one visited, or else a team before the private one. */
function chooseWorkspace(c: PageContext, workspaces: UserWorkspace[]): UserWorkspace | undefined {
  const last = cookie(c, LAST_WORKSPACE);
  const inPath = c.req.param("workspace");
  if (inPath === undefined) return workspaces.find(({ name }) => name === last.get()) ?? workspaces[1] ?? workspaces[0];
  const workspace = workspaces.find(({ name }) => name === inPath);
  if (workspace && last.get() !== inPath) last.set(inPath, SESSION_SECONDS);
  return workspace;
}

export type Answer = Response | Promise<Response>;

/** Handles a form that changes an account, under the same limit as the API. `showForm` shows it again if it is refused. */
export function handleChange(
  need: Need,
  work: (member: Member) => Answer,
  showForm?: (member: Member, problem: string) => Answer,
): Handler<PageEnv> {
  return asMember(need, async (member) => {
    try {
      await throttle(member.c.env, "account-change", member.user.id);
      return await work(member);
    } catch (error) {
      if (!showForm || !(error instanceof Failure)) throw error;
      return showForm(member, (await setErrorStatus(error, member.c)).message);
    }
  });
}
