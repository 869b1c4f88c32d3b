import * as z from "zod";

const MAX_DRIFT_FILES = 100;

/** How far commits have changed one file since some time. A file that they deleted has no lines. */
export const Drift = z.object({ changedLines: z.int().min(0), lines: z.int().min(0) });
export type Drift = z.infer<typeof Drift>;

export const DRIFT_OPERATIONS = {
  file_drift: {
    input: z.object({
      files: z.array(z.object({ path: z.string().min(1).max(4096), since: z.number().min(0) })).max(MAX_DRIFT_FILES),
    }),
    /** In the order asked, with null where it cannot be told. */
    output: z.object({ drifts: z.array(Drift.nullable()).max(MAX_DRIFT_FILES) }),
  },
} as const;
