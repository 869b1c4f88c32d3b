import { VERSION } from "../../core/version.ts";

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

interface Endpoint {
  baseURL: string;
  key: string | undefined;
  headers?: Record<string, string>;
}

interface ClientOptions {
  baseURL: string;
  apiKey: string;
  maxRetries: 0;
  logLevel: "off";
  fetch(url: string | URL | Request, init?: RequestInit): Promise<Response>;
}

/** Options for either SDK. What is left out, an SDK takes from the environment or from a credentials file. */
export function buildClientOptions({ baseURL, key, headers }: Endpoint, { fetch, signal }: Call): ClientOptions {
  return {
    baseURL,
    apiKey: key ?? "none",
    maxRetries: 0,
    logLevel: "off",
    fetch: (url, init) =>
      fetch(String(url), {
        method: init?.method,
        body: init?.body,
        // Not the SDK's headers: no option stops ANTHROPIC_CUSTOM_HEADERS or OPENAI_CUSTOM_HEADERS replacing them.
        headers: {
          accept: "application/json",
          "content-type": "application/json",
          "user-agent": `dejabug/${VERSION}`,
          ...(key && { authorization: `Bearer ${key}` }),
          ...headers,
        },
        redirect: "manual",
        signal,
      }),
  };
}
