import type { Invalid } from "../../core/transfer/rows.ts";

/** Several times the largest row that can be valid. */
export const MAX_ROW_CHARS = 4_000_000;
export const TOO_LARGE: Invalid = { invalid: `it has more than ${MAX_ROW_CHARS.toLocaleString("en")} characters` };
