// A dynamic import keeps every export in the bundle. Naming these two here leaves out 1.2 MB of the SDK.
export { BaseAnthropic } from "@anthropic-ai/sdk/client";
export { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
