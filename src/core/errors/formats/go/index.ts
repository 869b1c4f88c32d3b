import type { Format } from "../format.ts";

export const GO_FORMATS: readonly Format[] = [];
