import * as z from "zod";

export const Stats = z.object({
  total: z.number(),
  resolved: z.number(),
  open: z.number(),
  abandoned: z.number(),
  resolutionRate: z.number().describe("The percentage of closed sessions that were resolved."),
  byLanguage: z.array(z.object({ language: z.string(), count: z.number() })).describe("The ten commonest."),
  topErrorTypes: z.array(z.object({ error_type: z.string(), count: z.number() })).describe("The ten commonest."),
});
export type Stats = z.infer<typeof Stats>;

export function percent(part: number, whole: number): number {
  return whole === 0 ? 0 : Math.round((100 * part) / whole);
}
