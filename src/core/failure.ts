/** debug-recorder-mcp's codes. It marks them retryable, since the call can be corrected and sent again. */
const RETRYABLE_IN_JOURNAL = [
  "SESSION_NOT_FOUND",
  "PRESET_NOT_FOUND",
  "CONFIRMATION_REQUIRED",
  "IMPORT_INVALID",
] as const;

export const FAILURE_CODES = [
  "invalid_argument",
  "not_found",
  "unauthorized",
  "forbidden",
  "too_large",
  "ambiguous_project",
  "ambiguous_checkout",
  "no_relay",
  "refused",
  "unsupported",
  "rate_limited",
  "limit_reached",
  "timeout",
  "unavailable",
  "internal",
  "IMPORT_INCOMPATIBLE",
  ...RETRYABLE_IN_JOURNAL,
] as const;

export type FailureCode = (typeof FAILURE_CODES)[number];

const RETRYABLE: ReadonlySet<FailureCode> = new Set([
  "rate_limited",
  "timeout",
  "unavailable",
  ...RETRYABLE_IN_JOURNAL,
]);

export interface FailureData {
  code: FailureCode;
  message: string;
}

/** An expected failure, whose message says what to do next. Any other exception is a defect. */
export class Failure extends Error {
  override readonly name = "Failure";
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  get retryable(): boolean {
    return RETRYABLE.has(this.code);
  }
}

/** Exceptions lose their own properties over RPC and sockets, so failures cross those as values. */
export type Result<T> = { ok: true; value: T } | { ok: false; error: FailureData };

export async function toResult<T>(work: () => T | Promise<T>): Promise<Result<T>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    if (error instanceof Failure) return { ok: false, error: { code: error.code, message: error.message } };
    throw error;
  }
}

export function unwrap<T>(result: Result<T>): T {
  if (result.ok) return result.value;
  throw new Failure(result.error.code, result.error.message);
}

/** For `catch`: turns an expected failure into undefined, and rethrows a defect. */
export function ignoreFailure(error: unknown): undefined {
  if (error instanceof Failure) return undefined;
  throw error;
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or Postgres error, such as `ENOENT` or `23505`. */
export function getErrorCode(error: unknown): string | undefined {
  if (typeof error !== "object" || error === null || !("code" in error)) return undefined;
  return typeof error.code === "string" ? error.code : undefined;
}
