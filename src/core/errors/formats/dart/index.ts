import type { Format } from "../format.ts";

export const DART_FORMATS: readonly Format[] = [];
