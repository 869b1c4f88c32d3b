import type { Format } from "../format.ts";

export const R_FORMATS: readonly Format[] = [];
