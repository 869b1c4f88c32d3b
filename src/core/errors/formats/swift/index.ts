import type { Format } from "../format.ts";

export const SWIFT_FORMATS: readonly Format[] = [];
