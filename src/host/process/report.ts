import { z } from "zod";
import { FAILURE_CODES } from "../../core/failure.ts";

/** A line on a child's control descriptor. `listen` is workerd's own, and the database process copies it. */
const reportSchema = z.discriminatedUnion("event", [
  z.object({ event: z.literal("listen"), port: z.int() }),
  z.object({ event: z.literal("failure"), code: z.enum(FAILURE_CODES), message: z.string() }),
]);

export type Report = z.infer<typeof reportSchema>;

export function parseReport(line: string): Report | undefined {
  try {
    return reportSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
