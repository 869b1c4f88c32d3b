import type { ResponseCreateParamsNonStreaming } from "openai/resources/responses/responses";
import * as z from "zod";
import type { ModelSettings } from "../../core/settings.ts";
import { buildClientOptions, type Call, type Completion, MAX_TOKENS, type Provider } from "./provider.ts";

const Part = z.object({ type: z.string(), text: z.string().optional() });

const ModelResponse = z.object({
  // Any other status, such as "failed", is the service's trouble and not the model's.
  status: z.enum(["completed", "incomplete"]),
  incomplete_details: z.object({ reason: z.string().optional() }).nullish(),
  output: z.array(z.object({ content: z.array(Part).nullish() })),
});

export function openai(settings: ModelSettings): Provider | undefined {
  const key = settings.DEJABUG_OPENAI_API_KEY;
  if (!key) return undefined;
  const baseURL = settings.DEJABUG_OPENAI_BASE_URL || "https://api.openai.com/v1";
  return {
    models: {
      fast: settings.DEJABUG_OPENAI_FAST_MODEL || "gpt-6-luna",
      strong: settings.DEJABUG_OPENAI_STRONG_MODEL || "gpt-6.2-sol",
    },
    complete: (call) => complete(baseURL, key, call),
  };
}

async function complete(baseURL: string, key: string, call: Call): Promise<Completion> {
  const { OpenAI } = await import("openai/client");
  const client = new OpenAI(buildClientOptions({ baseURL, key }, call));
  const body: ResponseCreateParamsNonStreaming = {
    model: call.model,
    max_output_tokens: MAX_TOKENS,
    instructions: call.instructions,
    input: call.prompt,
    text: { format: { type: "json_schema", name: "answer", strict: true, schema: call.jsonSchema } },
    store: false,
  };
  // `responses.create` reads the body before we can check it, and throws a TypeError at a proxy's page.
  const { status, incomplete_details, output } = ModelResponse.parse(await client.post("/responses", { body }));

  if (status === "incomplete")
    return { stop: incomplete_details?.reason === "content_filter" ? "filtered" : "truncated" };
  const parts = output.flatMap(({ content }) => content ?? []);
  if (parts.some(({ type }) => type === "refusal")) return { stop: "refused" };
  return { text: parts.map(({ type, text }) => (type === "output_text" ? text : "")).join("") };
}
