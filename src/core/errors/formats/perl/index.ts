import type { Format } from "../format.ts";

export const PERL_FORMATS: readonly Format[] = [];
