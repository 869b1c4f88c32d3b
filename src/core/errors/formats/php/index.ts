import type { Format } from "../format.ts";

export const PHP_FORMATS: readonly Format[] = [];
