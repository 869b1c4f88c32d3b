import type { ModelSettings } from "../../core/model-settings.ts";

export type Tier = "fast" | "strong";
export type Fetch = (url: string, init?: RequestInit) => Promise<Response>;

/** Reasoning counts against the limit, so it is far above the length of any answer. */
export const MAX_TOKENS = 16_000;

export interface Call {
  model: string;
  instructions: string;
  prompt: string;
  jsonSchema: Record<string, unknown>;
  fetch: Fetch;
  signal: AbortSignal;
}

/** Why a model that was reached gave no whole answer. */
export type Stop = "refused" | "truncated" | "filtered" | "off_schema";
export type Completion = { text: string } | { stop: Stop };

export interface Provider {
  models: Record<Tier, string>;
  /** Makes one request. Throws when the API does not answer as itself. */
  complete(call: Call): Promise<Completion>;
}

/** Undefined when the operator has not turned the provider on. */
export type ProviderFactory = (settings: ModelSettings) => Provider | undefined;
