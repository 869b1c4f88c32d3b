import type { Format } from "../format.ts";

export const WEB_FORMATS: readonly Format[] = [];
