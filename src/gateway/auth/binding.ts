import { Failure } from "../../core/failure.ts";
import { PRIVATE, type Principal } from "../../core/principal.ts";
import { shorten } from "../../core/text/printable.ts";

/** A checkout that is bound to one workspace is never served to another, whichever key was stored. */
export function requireBinding({ workspace }: Principal, bound: string = workspace.name): void {
  if (bound === workspace.name) return;
  const state = bound === PRIVATE ? PRIVATE : `bound to ${shorten(bound, 64)}`;
  throw new Failure(
    "forbidden",
    `The stored key is for the ${workspace.name} workspace, and this checkout is ${state}. Run \`dejabug workspace use NAME\` here to choose its workspace.`,
  );
}
