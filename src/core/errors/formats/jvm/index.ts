import type { Format } from "../format.ts";

export const JVM_FORMATS: readonly Format[] = [];
