import { Failure } from "../failure.ts";

/** For a call that was under way when its project was deleted. */
export function projectDeleted(): Failure {
  return new Failure(
    "not_found",
    "The project has just been deleted, so nothing was stored. A new call starts a new one.",
  );
}
