import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { ProviderName } from "../../src/core/settings.ts";

export interface ModelRequest {
  provider: ProviderName;
  model: string;
  instructions: string;
  prompt: string;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
}

/** Each API has only one of the last two, and answers with its nearest to the other. */
type Ending = "complete" | "refusal" | "truncated" | "filtered" | "schema failed";

export type ModelAnswer =
  | { value: object }
  | { text: string }
  | { status: number; headers?: Record<string, string> }
  | Exclude<Ending, "complete">
  | "hang"
  | "hang after headers"
  | "html";

type Handler = (request: ModelRequest) => ModelAnswer | Promise<ModelAnswer>;

export interface ModelServer {
  /** The variables that point these providers at this server. Each one's key is `<provider>-test-key`. */
  settings(...providers: ProviderName[]): Record<string, string>;
  requests: ModelRequest[];
  answerWith(handler: Handler): void;
  close(): Promise<void>;
}

/** In every error and refusal, so that a test can show that a provider's words go no further. */
const PROVIDER_WORDS = "Words of the provider";

const ANTHROPIC_ERRORS = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};
const OPENAI_CODES = { 401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded" };

const openaiError = (status: number) => ({
  error: {
    message: PROVIDER_WORDS,
    type: status < 500 ? "invalid_request_error" : "server_error",
    param: null,
    code: OPENAI_CODES[status] ?? null,
  },
});

const APIS = {
  anthropic: {
    base: "/anthropic",
    path: "/v1/messages",
    read: (body) => ({ instructions: body.system, prompt: body.messages[0].content }),
    error: (status: number) => ({
      type: "error",
      error: { type: ANTHROPIC_ERRORS[status] ?? "api_error", message: PROVIDER_WORDS },
      request_id: "req_1",
    }),
    answer: (model: string, text: string, ending: Ending) => ({
      id: "msg_1",
      type: "message",
      role: "assistant",
      model,
      content: [
        { type: "thinking", thinking: "Let me see.", signature: "c2ln" },
        { type: "text", text, citations: null },
      ],
      stop_reason: {
        complete: "end_turn",
        refusal: "refusal",
        truncated: "max_tokens",
        filtered: "refusal",
        "schema failed": "schema_enforcement_failed",
      }[ending],
      stop_sequence: null,
      usage: { input_tokens: 10, output_tokens: 10 },
    }),
  },
  openai: {
    base: "/openai/v1",
    path: "/responses",
    read: (body) => ({ instructions: body.instructions, prompt: body.input }),
    error: openaiError,
    answer: (model: string, text: string, ending: Ending) => {
      const reason = { truncated: "max_output_tokens", filtered: "content_filter" }[ending];
      const status = reason ? "incomplete" : "completed";
      const part =
        ending === "refusal" ? { type: "refusal", refusal: text } : { type: "output_text", text, annotations: [] };
      return {
        id: "resp_1",
        object: "response",
        created_at: 1,
        model,
        status,
        error: null,
        incomplete_details: reason ? { reason } : null,
        output: [
          { id: "rs_1", type: "reasoning", summary: [], content: [{ type: "reasoning_text", text: "Let me see." }] },
          { id: "msg_1", type: "message", role: "assistant", status, content: [part] },
        ],
        usage: { input_tokens: 10, output_tokens: 10, total_tokens: 20 },
      };
    },
  },
  compatible: {
    base: "/compatible/v1",
    path: "/chat/completions",
    read: (body) => ({ instructions: body.messages[0].content, prompt: body.messages[1].content }),
    error: openaiError,
    answer: (model: string, text: string, ending: Ending) => ({
      id: "chatcmpl-1",
      object: "chat.completion",
      created: 1,
      model,
      choices: [
        {
          index: 0,
          message: {
            role: "assistant",
            ...(ending === "refusal" ? { content: null, refusal: text } : { content: text }),
          },
          finish_reason: { truncated: "length", filtered: "content_filter" }[ending] ?? "stop",
        },
      ],
      usage: { prompt_tokens: 10, completion_tokens: 10, total_tokens: 20 },
    }),
  },
};

/** Stands in on loopback for the Messages, Responses and Chat Completions APIs. It answers 500 until told otherwise. */
export async function modelServer(): Promise<ModelServer> {
  const requests: ModelRequest[] = [];
  let handler: Handler = () => ({ status: 500 });

  const server = createServer(async (incoming, response) => {
    const [provider, api] = Object.entries(APIS).find(([, { base, path }]) => incoming.url === base + path) ?? [];
    if (!api) return void response.writeHead(404).end();
    try {
      const body = JSON.parse(await text(incoming));
      const request = { provider, model: body.model, ...api.read(body), headers: incoming.headers, body };
      requests.push(request);
      respond(response, request, await handler(request));
    } catch (error) {
      console.error("The model server failed:", error);
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const variables = (provider: ProviderName): [string, string][] =>
    Object.entries({
      API_KEY: `${provider}-test-key`,
      BASE_URL: origin + APIS[provider].base,
      ...(provider === "compatible" && { FAST_MODEL: "local-fast", STRONG_MODEL: "local-strong" }),
    }).map(([name, value]) => [`DEJABUG_${provider.toUpperCase()}_${name}`, value]);

  return {
    settings: (...providers) => Object.fromEntries(providers.flatMap(variables)),
    requests,
    answerWith: (next) => {
      handler = next;
    },
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function respond(response: ServerResponse, { provider, model }: ModelRequest, answer: ModelAnswer): void {
  const api = APIS[provider];
  const json = { "content-type": "application/json" };
  const complete = (text: string, ending: Ending = "complete") =>
    response.writeHead(200, json).end(JSON.stringify(api.answer(model, text, ending)));

  if (answer === "hang") return;
  if (answer === "hang after headers") response.writeHead(200, json).write('{"id":');
  else if (answer === "html")
    response.writeHead(200, { "content-type": "text/html" }).end(`<h1>${PROVIDER_WORDS}</h1>`);
  else if (typeof answer === "string") complete(answer === "refusal" ? PROVIDER_WORDS : '{"cut":"sho', answer);
  else if ("value" in answer) complete(JSON.stringify(answer.value));
  else if ("text" in answer) complete(answer.text);
  else response.writeHead(answer.status, { ...json, ...answer.headers }).end(JSON.stringify(api.error(answer.status)));
}
