import { withinDeadline } from "../../../../core/deadline.ts";
import { asFailure } from "../../../http/failures.ts";
import type { Member } from "../member.tsx";

const POSTGRES_MS = 3_000;

/** For work on Postgres that a page can do without, since memory is apart from it. A defect is still logged. */
export function ifPossible<T>({ c }: Member, work: Promise<T>): Promise<T | undefined> {
  const tried = work.catch((error) => void asFailure(error, "error page", c.var.requestId));
  return withinDeadline(tried, POSTGRES_MS);
}
