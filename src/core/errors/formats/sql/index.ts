import type { Format } from "../format.ts";

export const SQL_FORMATS: readonly Format[] = [];
