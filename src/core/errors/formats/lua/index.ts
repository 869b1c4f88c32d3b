import type { Format } from "../format.ts";

export const LUA_FORMATS: readonly Format[] = [];
