import type { Format } from "../format.ts";

export const RUST_FORMATS: readonly Format[] = [];
