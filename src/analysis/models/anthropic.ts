import type { MessageCreateParamsNonStreaming, StopReason } from "@anthropic-ai/sdk/resources/messages";
import * as z from "zod";
import type { ModelSettings } from "../../core/settings.ts";
import { buildClientOptions, type Call, type Completion, MAX_TOKENS, type Provider, type Stop } from "./provider.ts";

/** The one that the SDK's types describe. A test fails when the SDK moves on. */
const API_VERSION = "2026-10-21";

const Message = z.object({
  stop_reason: z.string().nullable(),
  content: z.array(z.object({ type: z.string(), text: z.string().optional() })),
});

const STOPS: ReadonlyMap<string | null, Stop> = new Map<StopReason, Stop>([
  ["refusal", "refused"],
  ["max_tokens", "truncated"],
  ["model_context_window_exceeded", "truncated"],
  ["schema_enforcement_failed", "off_schema"],
]);

export function anthropic(settings: ModelSettings): Provider | undefined {
  const key = settings.DEJABUG_ANTHROPIC_API_KEY;
  if (!key) return undefined;
  const baseURL = settings.DEJABUG_ANTHROPIC_BASE_URL || "https://api.anthropic.com";
  return {
    models: {
      fast: settings.DEJABUG_ANTHROPIC_FAST_MODEL || "claude-haiku-5-5",
      strong: settings.DEJABUG_ANTHROPIC_STRONG_MODEL || "claude-sonnet-5-6",
    },
    complete: (call) => complete(baseURL, key, call),
  };
}

async function complete(baseURL: string, key: string, call: Call): Promise<Completion> {
  const { BaseAnthropic, transformJSONSchema } = await import("./anthropic-sdk.ts");
  const options = buildClientOptions({ baseURL, key, headers: { "anthropic-version": API_VERSION } }, call);
  const client = new BaseAnthropic({ ...options, openTelemetry: false });
  const body: MessageCreateParamsNonStreaming = {
    model: call.model,
    max_tokens: MAX_TOKENS,
    system: call.instructions,
    messages: [{ role: "user", content: call.prompt }],
    output_config: { format: { type: "json_schema", schema: transformJSONSchema(call.jsonSchema) } },
  };
  const { stop_reason, content } = Message.parse(await client.post("/v1/messages", { body }));

  const stop = STOPS.get(stop_reason);
  return stop ? { stop } : { text: content.map(({ type, text }) => (type === "text" ? text : "")).join("") };
}
