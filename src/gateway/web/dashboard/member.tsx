import type { Handler } from "hono";
import { Tenant } from "../../../../durable-objects/tenant.ts";
import { isManager } from "../../../core/accounts/roster.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import { type Role, roleAllows, SCOPES } from "../../../core/principal.ts";
import { type Place, placesOf, type User } from "../../../db/accounts.ts";
import type { Journal } from "../../../db/journal/sessions.ts";
import { SESSION_SECONDS } from "../../../db/sessions.ts";
import { refuse } from "../../http/error-response.ts";
import type { Caller } from "../../services/caller.ts";
import { Problem } from "../pages/layout.tsx";
import { Unsaved } from "../pages/unsaved.tsx";
import { askToSignIn, cookie, type PageContext, type PageEnv } from "../pages/visit.ts";
import { render } from "./shell.tsx";

const LAST_WORKSPACE = "dejabug_workspace";

/** A signed-in user in one of their workspaces. Every page reaches stored data through this alone. */
export interface Member extends Caller {
  c: PageContext;
  user: User;
  /** All of the user's workspaces. */
  places: Place[];
  place: Place;
  tenant: Tenant;
  journal: Journal;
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

export function may({ place }: Member, need: Need): boolean {
  return NEEDS[need].allows(place.role);
}

/** A route must say what it needs, so the check cannot be forgotten. A stranger's workspace looks like a missing one. */
export function asMember(need: Need, answer: (member: Member) => Response | Promise<Response>): Handler<PageEnv> {
  return async (c) => {
    const { user } = c.var;
    if (!user) return c.req.method === "POST" ? askToSignIn(c, findFormPage(c)) : askToSignIn(c);
    const places = await placesOf(c.env, user.id);
    const place = chooseWorkspace(c, places);
    if (!place) throw new Failure("not_found", "You are in no workspace of that name.");
    const journal = { settings: c.env, workspaceId: place.id };
    const { role, ...workspace } = place;
    const scopes = SCOPES.filter((scope) => roleAllows(role, scope));
    const caller = { env: c.env, user, workspace, role, scopes, receivedAt: Date.now() };
    const member = { ...caller, c, place, places, tenant: new Tenant(c.env, place.id), journal };
    try {
      if (!may(member, need)) throw new Failure("forbidden", NEEDS[need].refusal);
      unwrap(await member.tenant.gate((gate) => gate.recover(place.id)));
      return await answer(member);
    } catch (error) {
      const { message } = await refuse(error, c);
      return render(
        member,
        { title: "That did not work" },
        <>
          <Problem text={message} />
          <Unsaved c={c} />
        </>,
      );
    }
  };
}

/** A form's own address may be no page. */
function findFormPage(c: PageContext): string {
  const from = URL.parse(c.req.header("Referer") ?? "");
  return from ? from.pathname + from.search : "/";
}

/** The one that the address names. Where it names none: the last one visited, or else a team before the private one. */
function chooseWorkspace(c: PageContext, places: Place[]): Place | undefined {
  const last = cookie(c, LAST_WORKSPACE);
  const named = c.req.param("workspace");
  if (named === undefined) return places.find(({ name }) => name === last.get()) ?? places[1] ?? places[0];
  const place = places.find(({ name }) => name === named);
  if (place && last.get() !== named) last.set(named, SESSION_SECONDS);
  return place;
}
