import { VERSION } from "../../core/version.ts";
import type { Call } from "./provider.ts";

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
