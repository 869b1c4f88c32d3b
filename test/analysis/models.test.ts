import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { createModelClient } from "../../src/analysis/models/models.ts";
import { modelTimeoutMs } from "../../src/core/settings.ts";
import { checkSettings } from "../../src/gateway/http/env.ts";
import { type ModelAnswer, type ModelServer, modelServer } from "../support/model-server.ts";

const ALL = ["anthropic", "openai", "compatible"] as const;

const schema = z.object({
  cause: z.string().describe("Why it failed"),
  confidence: z.enum(["low", "high"]),
  fix: z.object({ line: z.int(), note: z.string().nullable() }).nullable(),
  steps: z.array(z.string()),
});
const value = { cause: "A typo", confidence: "high", fix: { line: 3, note: null }, steps: ["Run it"] };

const strictSchema = (confidence: object) => ({
  type: "object",
  properties: {
    cause: { type: "string", description: "Why it failed" },
    confidence,
    fix: {
      anyOf: [
        {
          type: "object",
          properties: { line: { type: "integer" }, note: { type: ["string", "null"] } },
          required: ["line", "note"],
          additionalProperties: false,
        },
        { type: "null" },
      ],
    },
    steps: { type: "array", items: { type: "string" } },
  },
  required: ["cause", "confidence", "fix", "steps"],
  additionalProperties: false,
});
const format = { name: "answer", strict: true, schema: strictSchema({ type: "string", enum: ["low", "high"] }) };

const EXPECTED = {
  anthropic: {
    models: { fast: "claude-haiku-5-5", strong: "claude-sonnet-5-6" },
    body: {
      max_tokens: 16_000,
      system: "Diagnose.",
      messages: [{ role: "user", content: "It broke." }],
      output_config: { format: { type: "json_schema", schema: strictSchema({ enum: ["low", "high"] }) } },
    },
  },
  openai: {
    models: { fast: "gpt-6-luna", strong: "gpt-6.2-sol" },
    body: {
      max_output_tokens: 16_000,
      instructions: "Diagnose.",
      input: "It broke.",
      text: { format: { type: "json_schema", ...format } },
      store: false,
    },
  },
  compatible: {
    models: { fast: "local-fast", strong: "local-strong" },
    body: {
      max_tokens: 8192,
      messages: [
        { role: "system", content: expect.stringMatching(/^Diagnose\.\n.*Why it failed/s) },
        { role: "user", content: "It broke." },
      ],
      response_format: { type: "json_schema", json_schema: format },
    },
  },
};

let server: ModelServer;
beforeAll(async () => {
  server = await modelServer();
});
afterAll(() => server.close());
afterEach(() => {
  server.requests.length = 0;
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

/** So that a defect in reading the settings cannot send a test to a real provider. */
const loopbackFetch = (url: string, init?: RequestInit) =>
  new URL(url).hostname === "127.0.0.1" ? fetch(url, init) : Promise.reject(new Error("Not loopback"));

function ask(settings, { tier = "fast", fetch = loopbackFetch } = {}) {
  return createModelClient(settings, fetch)?.({ instructions: "Diagnose.", prompt: "It broke.", schema, tier });
}

const asked = () => server.requests.map(({ provider }) => provider);

describe.each(ALL)("%s", (provider) => {
  const prefix = `DEJABUG_${provider.toUpperCase()}`;

  test.each(["fast", "strong"])("answers with its %s model", async (tier) => {
    server.answerWith(() => ({ value }));
    const model = EXPECTED[provider].models[tier];

    const reply = await ask(server.settings(provider), { tier });

    expect(reply).toEqual({ outcome: "answered", value, model: `${provider}/${model}`, problems: [] });
    // The whole body, which shows that there is no temperature in it.
    expect(server.requests.map(({ body }) => body)).toEqual([{ model, ...EXPECTED[provider].body }]);
    expect(server.requests[0].headers.authorization).toBe(`Bearer ${provider}-test-key`);
  });

  test("uses the models that the operator names", async () => {
    const settings = { ...server.settings(provider), [`${prefix}_FAST_MODEL`]: "a", [`${prefix}_STRONG_MODEL`]: "b" };
    await ask(settings);
    await ask(settings, { tier: "strong" });
    expect(server.requests.map(({ model }) => model)).toEqual(["a", "b"]);
  });

  test.each<[ModelAnswer, string, string]>([
    [{ status: 401 }, "down", "rejected the gateway's key (401)"],
    [{ status: 429 }, "down", "is limiting the gateway's requests (429)"],
    [{ status: 500 }, "down", "answered with an error (500)"],
    [{ status: 529 }, "down", "is overloaded (529)"],
    ["html", "down", "sent something other than a model's answer"],
    ["refusal", "unreadable", "declined to answer"],
    ["truncated", "unreadable", "ran out of tokens before it finished"],
    ["schema failed", "unreadable", "did not answer in the form asked for"],
    [{ text: "It is a typo." }, "unreadable", "did not answer in the form asked for"],
    [{ value: { cause: 1 } }, "unreadable", "did not answer in the form asked for"],
  ])("%j is %s, and is not retried", async (answer, outcome, words) => {
    server.answerWith(() => answer);
    expect(await ask(server.settings(provider))).toEqual({ outcome, problems: [`${provider} ${words}.`] });
    expect(asked()).toEqual([provider]);
  });

  test("a filtered answer is unreadable", async () => {
    server.answerWith(() => "filtered");
    const words = provider === "anthropic" ? "declined to answer" : "withheld its answer under a content filter";
    expect(await ask(server.settings(provider))).toEqual({
      outcome: "unreadable",
      problems: [`${provider} ${words}.`],
    });
  });

  test.each(["hang", "hang after headers"] as const)("gives up on a %s, and hangs up", async (answer) => {
    server.answerWith(() => answer);
    const fetch = vi.fn(loopbackFetch);

    const reply = await ask({ ...server.settings(provider), DEJABUG_MODEL_TIMEOUT_MS: "200" }, { fetch });

    expect(reply).toEqual({ outcome: "down", problems: [`${provider} did not answer within 0.2 s.`] });
    expect(fetch.mock.calls.map(([, init]) => init?.signal?.aborted)).toEqual([true]);
  });

  test("is down when nothing listens", async () => {
    const gone = await modelServer();
    await gone.close();
    const problems = [`${provider} could not be reached.`];
    expect(await ask(gone.settings(provider))).toEqual({ outcome: "down", problems });
  });

  test("does not follow a redirect", async () => {
    const other = await modelServer();
    onTestFinished(other.close);
    const location = `${other.settings("openai").DEJABUG_OPENAI_BASE_URL}/responses`;
    server.answerWith(() => ({ status: 307, headers: { location } }));

    const problems = [`${provider} answered with a redirect, which is not followed (307).`];
    expect(await ask(server.settings(provider))).toEqual({ outcome: "down", problems });
    expect(other.requests).toEqual([]);
  });

  test.each([200, 500])("leaves no timer running after a %i", async (status) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    await ask(server.settings(provider), { fetch: async () => Response.json({}, { status }) });
    expect(vi.getTimerCount()).toBe(0);
  });

  test("ignores the SDKs' own variables", async () => {
    server.answerWith(() => ({ value }));
    await ask(server.settings(provider));
    for (const sdk of ["ANTHROPIC", "OPENAI"]) {
      for (const name of ["API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "PROFILE"]) {
        vi.stubEnv(`${sdk}_${name}`, "ambient");
      }
      vi.stubEnv(`${sdk}_BASE_URL`, `${server.settings(provider)[`${prefix}_BASE_URL`]}/ambient`);
      vi.stubEnv(`${sdk}_CUSTOM_HEADERS`, "Authorization: Bearer ambient\nX-Extra: ambient");
    }

    await ask(server.settings(provider));

    expect(server.requests[1]).toEqual(server.requests[0]);
    expect(createModelClient({}, loopbackFetch)).toBeUndefined();
  });
});

test("anthropic is sent the version and key header that its SDK would send", async () => {
  server.answerWith(() => ({ value }));
  const settings = server.settings("anthropic");
  await ask(settings);
  const sdk = new BaseAnthropic({ baseURL: settings.DEJABUG_ANTHROPIC_BASE_URL, apiKey: "anthropic-test-key" });
  await sdk.post("/v1/messages", { body: server.requests[0].body });

  const [ours, its] = server.requests.map(({ headers }) => [headers["anthropic-version"], headers.authorization]);
  expect(ours).toEqual(its);
});

describe("a compatible server", () => {
  const json = JSON.stringify(value);

  test.each([
    ["a fence", `\`\`\`json\n${json}\n\`\`\`\n`],
    ["thoughts", `<think>\nIs it {"cause": 1}?\n</think>\n\n${json}`],
    ["both", `\n<think></think>\n\`\`\`\n${json}\n\`\`\``],
  ])("may add %s", async (_, text) => {
    server.answerWith(() => ({ text }));
    expect(await ask(server.settings("compatible"))).toMatchObject({ value });
  });

  test("needs no key, and is not sent an ambient one", async () => {
    vi.stubEnv("OPENAI_API_KEY", "ambient");
    await ask({ ...server.settings("compatible"), DEJABUG_COMPATIBLE_API_KEY: "" });
    expect(server.requests[0].headers).not.toHaveProperty("authorization");
  });

  test("serves both tiers with its one model", async () => {
    await ask({ ...server.settings("compatible"), DEJABUG_COMPATIBLE_FAST_MODEL: undefined });
    await ask({ ...server.settings("compatible"), DEJABUG_COMPATIBLE_STRONG_MODEL: "" }, { tier: "strong" });
    expect(server.requests.map(({ model }) => model)).toEqual(["local-strong", "local-fast"]);
  });

  test("may filter with a 400", async () => {
    const fetch = async () => Response.json({ error: { code: "content_filter" } }, { status: 400 });
    expect(await ask(server.settings("compatible"), { fetch })).toMatchObject({ outcome: "unreadable" });
  });
});

describe("several providers", () => {
  test("the first to answer is the last asked", async () => {
    server.answerWith(({ provider }) => (provider === "anthropic" ? { status: 529 } : { value }));
    const problems = ["anthropic is overloaded (529)."];
    const reply = await ask(server.settings(...ALL));
    expect(reply).toEqual({ outcome: "answered", value, model: "openai/gpt-6-luna", problems });
    expect(asked()).toEqual(["anthropic", "openai"]);
  });

  test("each has the whole time limit", async () => {
    server.answerWith(({ provider }) => ({ anthropic: "hang", openai: "refusal", compatible: { value } })[provider]);
    expect(await ask({ ...server.settings(...ALL), DEJABUG_MODEL_TIMEOUT_MS: "700" })).toMatchObject({
      model: "compatible/local-fast",
      problems: ["anthropic did not answer within 0.7 s.", "openai declined to answer."],
    });
  });

  test.each([...ALL, "none"])("with %s unreadable and the rest down", async (unreadable) => {
    server.answerWith(({ provider }) => (provider === unreadable ? "truncated" : { status: 503 }));
    const reply = await ask(server.settings(...ALL));
    expect(reply?.outcome).toBe(unreadable === "none" ? "down" : "unreadable");
    expect(reply?.problems).toHaveLength(3);
  });

  test.each([
    ["", ALL, ALL],
    ["compatible, openai,anthropic", ALL, ["compatible", "openai", "anthropic"]],
    ["compatible,compatible", ALL, ["compatible", "anthropic", "openai"]],
    ["openai,compatible", ["anthropic", "compatible"], ["compatible", "anthropic"]],
  ])("the order %j of %j", async (order, configured, expected) => {
    server.answerWith(() => ({ status: 503 }));
    await ask({ ...server.settings(...configured), DEJABUG_MODEL_ORDER: order });
    expect(asked()).toEqual(expected);
  });
});

describe("settings", () => {
  const check = (settings) => () =>
    checkSettings({ DATABASE_URL: "postgres://localhost/db", DEJABUG_SECRET: "s".repeat(32), ...settings });

  test("empty variables are unset", () => {
    const names = [...Object.keys(server.settings(...ALL)), "DEJABUG_MODEL_ORDER", "DEJABUG_MODEL_TIMEOUT_MS"];
    const empty = Object.fromEntries(names.map((name) => [name, ""]));
    expect(check(empty)).not.toThrow();
    expect(createModelClient(empty, loopbackFetch)).toBeUndefined();
    expect(modelTimeoutMs(empty)).toBe(90_000);
  });

  test.each([
    ["DEJABUG_COMPATIBLE_BASE_URL", "http://ollama.invalid:11434/v1"],
    ["DEJABUG_OPENAI_BASE_URL", "https://proxy.invalid/v1/"],
    ["DEJABUG_MODEL_TIMEOUT_MS", "120000"],
  ])("%s may be %j", (name, setting) => {
    expect(check({ ...server.settings(...ALL), [name]: setting })).not.toThrow();
  });

  test.each([
    ["DEJABUG_ANTHROPIC_API_KEY", "key\n", "must be plain ASCII"],
    ["DEJABUG_ANTHROPIC_BASE_URL", "http://proxy.invalid", "must be an https URL"],
    ["DEJABUG_OPENAI_BASE_URL", "https://me:secret@proxy.invalid", "must be an https URL"],
    ["DEJABUG_OPENAI_FAST_MODEL", "gpt ", "must not start or end with a space"],
    ["DEJABUG_COMPATIBLE_BASE_URL", "localhost:11434", "must be an http or https URL"],
    ["DEJABUG_MODEL_ORDER", "openai,gemini", "must list only anthropic, openai, compatible"],
    ["DEJABUG_MODEL_TIMEOUT_MS", "0", "must be a whole number"],
    ["DEJABUG_MODEL_TIMEOUT_MS", "90s", "must be a whole number"],
    ["DEJABUG_MODEL_TIMEOUT_MS", "120001", "must be a whole number of milliseconds from 1 to 120000"],
    ["DEJABUG_MODEL_TIMEOUT_MS", 5000, "must be a string"],
    ["DEJABUG_ANTHROPIC_FAST_MODEL", "claude", "needs DEJABUG_ANTHROPIC_API_KEY"],
    ["DEJABUG_OPENAI_BASE_URL", "https://proxy.invalid", "needs DEJABUG_OPENAI_API_KEY"],
    ["DEJABUG_COMPATIBLE_FAST_MODEL", "qwen", "needs DEJABUG_COMPATIBLE_BASE_URL"],
    ["DEJABUG_COMPATIBLE_BASE_URL", "http://ollama.invalid/v1", "needs DEJABUG_COMPATIBLE_FAST_MODEL or"],
  ])("%s may not be %j alone", (name, setting, mistake) => {
    expect(check({ [name]: setting })).toThrow(`${name} ${mistake}`);
  });
});
