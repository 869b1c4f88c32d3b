import * as z from "zod";
import { LimitsSaved } from "../../src/core/limits.ts";
import { ProjectSaved } from "../../src/core/projects/project.ts";

/** What a gate tells Postgres. */
export const GateEvent = z.discriminatedUnion("type", [ProjectSaved, LimitsSaved]);
export type GateEvent = z.infer<typeof GateEvent>;
