import type { Handler } from "hono";
import { withinDeadline } from "../../../../core/deadline.ts";
import { asFailure } from "../../../http/failures.ts";
import { errorPath, pathTo } from "../../../http/paths.ts";
import { type ErrorRef, resolveError } from "../../../services/memory/review.ts";
import type { PageEnv } from "../../pages/session.ts";
import { asMember, type Member, type Need } from "../member.tsx";

const POSTGRES_MS = 3_000;

/** The error that a page is about, and who is asking. */
export interface Subject extends ErrorRef {
  member: Member;
  path: string;
}

/** `asMember`, for the routes of the error that the address names. */
export function onError(need: Need, answer: (subject: Subject) => Promise<Response>): Handler<PageEnv> {
  return asMember(need, async (member) => {
    const { project = "", signature = "" } = member.c.req.param();
    const error = await resolveError(member, project, signature);
    return answer({ ...error, member, path: pathTo(member, errorPath(project, error.signature)) });
  });
}

/** For work on Postgres, which an error's page can do without. Undefined if it is slow or fails. A defect is logged. */
export function tryPostgres<T>({ c }: Member, work: Promise<T>): Promise<T | undefined> {
  const tried = work.catch((error) => void asFailure(error, "error page", c.var.requestId));
  return withinDeadline(tried, POSTGRES_MS);
}
