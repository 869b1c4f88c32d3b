import * as z from "zod";
import { withDeadline } from "../../core/deadline.ts";
import { Failure, getErrorCode } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { type ModelSettings, modelTimeoutMs, type ProviderName, providerOrder } from "../../core/settings.ts";
import { anthropic } from "./anthropic.ts";
import { compatible } from "./compatible.ts";
import { openai } from "./openai.ts";
import type { Call, Fetch, Provider, Stop, Tier } from "./provider.ts";

/** Each gives undefined when the operator has not turned it on. */
const PROVIDERS: Record<ProviderName, (settings: ModelSettings) => Provider | undefined> = {
  anthropic,
  openai,
  compatible,
};

export interface Question<T> {
  instructions: string;
  prompt: string;
  schema: z.ZodType<T>;
  tier: Tier;
}

/** `model` is like "anthropic/claude-haiku-5-5". `problems` has one sentence for each provider that failed. */
export type Reply<T> =
  | { outcome: "answered"; value: T; model: string; problems: string[] }
  | { outcome: "unreadable" | "down"; problems: string[] };

export type AskModel = <T>(question: Question<T>) => Promise<Reply<T>>;

interface ProviderProblem {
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

/** Tries each configured provider once, in order, until one answers. Undefined when none is configured. */
export function createModelClient(settings: ModelSettings, fetch: Fetch): AskModel | undefined {
  const providers = providerOrder(settings).flatMap((name) => {
    const provider = PROVIDERS[name](settings);
    return provider ? [{ name, provider }] : [];
  });
  if (providers.length === 0) return undefined;
  const timeoutMs = modelTimeoutMs(settings);

  return async <T>({ instructions, prompt, schema, tier }: Question<T>): Promise<Reply<T>> => {
    const jsonSchema = toJsonSchema(schema);
    const problems: string[] = [];
    let outcome: ProviderProblem["outcome"] = "down";
    for (const { name, provider } of providers) {
      const model = provider.models[tier];
      const result = await attempt(provider, { model, instructions, prompt, jsonSchema, fetch }, schema, timeoutMs);
      if ("value" in result) return { outcome: "answered", value: result.value, model: `${name}/${model}`, problems };
      problems.push(`${name} ${result.words}.`);
      if (result.outcome === "unreadable") outcome = "unreadable";
    }
    return { outcome, problems };
  };
}

async function attempt<T>(
  provider: Provider,
  call: Omit<Call, "signal">,
  schema: z.ZodType<T>,
  timeoutMs: number,
): Promise<{ value: T } | ProviderProblem> {
  // Not AbortSignal.timeout, whose timer cannot be cleared and keeps a Durable Object awake.
  const request = new AbortController();
  try {
    const work = provider.complete({ ...call, signal: request.signal });
    const completion = await withDeadline(work, timeoutMs, `did not answer within ${timeoutMs / 1000} s`);
    if ("stop" in completion) return describeStop(completion.stop);
    const value = parseJson(schema, completion.text);
    return value === undefined ? describeStop("off_schema") : { value };
  } catch (error) {
    request.abort();
    return describeError(error);
  }
}

/** Zod already closes every object and requires every field, as the strict modes demand. */
function toJsonSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _dialect, ...jsonSchema } = z.toJSONSchema(schema, {
    // Zod bounds every integer by the safe range, which is only noise to a model.
    override: ({ jsonSchema: part }) => {
      if (part.minimum === Number.MIN_SAFE_INTEGER) delete part.minimum;
      if (part.maximum === Number.MAX_SAFE_INTEGER) delete part.maximum;
    },
  });
  return jsonSchema;
}

function describeStop(stop: Stop): ProviderProblem {
  return { outcome: "unreadable", words: STOPS[stop] };
}

function describeError(error: unknown): ProviderProblem {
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
