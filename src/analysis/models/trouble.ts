import * as z from "zod";
import { Failure, getErrorCode } from "../../core/failure.ts";
import type { Stop } from "./provider.ts";

export interface ProviderProblem {
  outcome: "unreadable" | "down";
  /** Follows the provider's name. Every tenant sees it, so it never quotes the provider, its address or its key. */
  words: string;
}

const STOPS: Record<Stop, string> = {
  refused: "declined to answer",
  truncated: "ran out of tokens before it finished",
  filtered: "withheld its answer under a content filter",
  off_schema: "did not answer in the form asked for",
};

const STATUSES: Record<number, string> = {
  400: "rejected the request",
  401: "rejected the gateway's key",
  403: "denied the gateway access",
  404: "has no such model or endpoint",
  429: "is limiting the gateway's requests",
  503: "is unavailable",
  529: "is overloaded",
};

/** What both SDKs throw for a status outside 2xx. Their classes are not loaded until they are used. */
const HttpError = z.object({ status: z.int() });

export function describeStop(stop: Stop): ProviderProblem {
  return { outcome: "unreadable", words: STOPS[stop] };
}

export function describeError(error: unknown): ProviderProblem {
  // Azure's filter answers with a 400.
  if (getErrorCode(error) === "content_filter") return describeStop("filtered");
  return { outcome: "down", words: explainOutage(error) };
}

function explainOutage(error: unknown): string {
  if (error instanceof Failure) return error.message;
  if (error instanceof z.ZodError || error instanceof SyntaxError) return "sent something other than a model's answer";
  const status = HttpError.safeParse(error).data?.status;
  if (status === undefined) return "could not be reached";
  if (status < 400) return `answered with a redirect, which is not followed (${status})`;
  return `${STATUSES[status] ?? "answered with an error"} (${status})`;
}
