import type { Format } from "../format.ts";

export const NATIVE_FORMATS: readonly Format[] = [];
