import type { Format } from "../format.ts";

export const SYSTEM_FORMATS: readonly Format[] = [];
