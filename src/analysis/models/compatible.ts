import * as z from "zod";
import type { ModelSettings } from "../../core/settings.ts";
import { buildClientOptions, type Call, type Completion, type Provider } from "./provider.ts";

/** Lower than for the others: some servers refuse a limit that, with the prompt, exceeds a small model's window. */
const MAX_TOKENS = 8192;

const Choice = z.object({
  finish_reason: z.string().nullish(),
  message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
});
const ChatCompletion = z.object({ choices: z.tuple([Choice], z.unknown()) });

/** Any server that speaks Chat Completions, such as Ollama or Workers AI. */
export function compatible(settings: ModelSettings): Provider | undefined {
  const baseURL = settings.DEJABUG_COMPATIBLE_BASE_URL;
  const fast = settings.DEJABUG_COMPATIBLE_FAST_MODEL || settings.DEJABUG_COMPATIBLE_STRONG_MODEL;
  if (!baseURL || !fast) return undefined;
  return {
    models: { fast, strong: settings.DEJABUG_COMPATIBLE_STRONG_MODEL || fast },
    complete: (call) => complete(baseURL, settings.DEJABUG_COMPATIBLE_API_KEY || undefined, call),
  };
}

async function complete(baseURL: string, key: string | undefined, call: Call): Promise<Completion> {
  const { OpenAI } = await import("openai/client");
  const client = new OpenAI(buildClientOptions({ baseURL, key }, call));
  // A server may only constrain sampling by the schema, and then the model would never read its descriptions.
  const system = `${call.instructions}\n\nAnswer with JSON of this schema:\n${JSON.stringify(call.jsonSchema)}`;
  const completion = await client.chat.completions.create({
    model: call.model,
    // More servers know this name than its successor, max_completion_tokens.
    max_tokens: MAX_TOKENS,
    messages: [
      { role: "system", content: system },
      { role: "user", content: call.prompt },
    ],
    response_format: { type: "json_schema", json_schema: { name: "answer", strict: true, schema: call.jsonSchema } },
  });
  const [{ finish_reason, message }] = ChatCompletion.parse(completion).choices;

  if (message.refusal) return { stop: "refused" };
  if (finish_reason === "length") return { stop: "truncated" };
  if (finish_reason === "content_filter") return { stop: "filtered" };
  return { text: extractJson(message.content ?? "") };
}

/** Open models often think aloud first, and put JSON in a Markdown fence. */
function extractJson(content: string): string {
  const text = content.replace(/^\s*<think>.*?<\/think>/s, "").trim();
  return /^```(?:json)?(.*)```$/is.exec(text)?.[1] ?? text;
}
