import type { Format } from "../format.ts";

export const RUBY_FORMATS: readonly Format[] = [];
