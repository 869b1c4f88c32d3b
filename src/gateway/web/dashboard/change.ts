import type { Handler } from "hono";
import { Failure } from "../../../core/failure.ts";
import { refuse } from "../../http/error-response.ts";
import { throttle } from "../../services/auth/throttle.ts";
import type { PageEnv } from "../pages/visit.ts";
import { asMember, type Member, type Need } from "./member.tsx";

export type Answer = Response | Promise<Response>;

/** A change to an account, which counts against the same limit as the API's. `again` shows a refused form once more. */
export function change(
  need: Need,
  work: (member: Member) => Answer,
  again?: (member: Member, problem: string) => Answer,
): Handler<PageEnv> {
  return asMember(need, async (member) => {
    try {
      await throttle(member.c.env, "account-change", member.user.id);
      return await work(member);
    } catch (error) {
      if (!again || !(error instanceof Failure)) throw error;
      return again(member, (await refuse(error, member.c)).message);
    }
  });
}
