import type { Handler } from "hono";
import { Failure } from "../../../core/failure.ts";
import { refuse } from "../../http/error-response.ts";
import { throttle } from "../../services/auth/throttle.ts";
import type { PageEnv } from "../pages/visit.ts";
import { asMember, type Member, type Need } from "./member.tsx";

export type Answer = Response | Promise<Response>;

/** Handles a form that changes an account, under the same limit as the API. `showForm` shows it again if it is refused. */
export function change(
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
      return showForm(member, (await refuse(error, member.c)).message);
    }
  });
}
