import type { Format } from "../format.ts";

export const ELIXIR_FORMATS: readonly Format[] = [];
