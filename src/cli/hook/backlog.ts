import type { Root } from "../../relay/root.ts";
import { catchUp } from "../run/catch-up.ts";
import { connectToMemory } from "./look-up.ts";

/** A bundle of its own, since most calls have no backlog. */
export async function clearBacklog(root: Root, tell: (lines: string[]) => void): Promise<void> {
  await catchUp(root, await connectToMemory(root), tell);
}
