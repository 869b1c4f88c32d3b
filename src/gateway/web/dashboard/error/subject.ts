import { withinDeadline } from "../../../../core/deadline.ts";
import { asFailure } from "../../../http/failures.ts";
import { errorPath, pathTo } from "../../../http/paths.ts";
import { type ErrorRef, resolveError } from "../../../services/memory/review.ts";
import type { Member } from "../member.tsx";

const POSTGRES_MS = 3_000;

/** The error that a page is about, and who is asking. */
export interface Subject extends ErrorRef {
  member: Member;
  path: string;
}

export async function findSubject(member: Member): Promise<Subject> {
  const { project = "", signature = "" } = member.c.req.param();
  const error = await resolveError(member, project, signature);
  return { ...error, member, path: pathTo(member, errorPath(project, error.signature)) };
}

/** For work on Postgres, which an error's page can do without. Undefined if it is slow or fails. A defect is logged. */
export function tryPostgres<T>({ c }: Member, work: Promise<T>): Promise<T | undefined> {
  const tried = work.catch((error) => void asFailure(error, "error page", c.var.requestId));
  return withinDeadline(tried, POSTGRES_MS);
}
