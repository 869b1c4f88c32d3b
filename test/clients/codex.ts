import { randomUUID } from "node:crypto";
import { stringify } from "smol-toml";
import type { TestContext } from "vitest";
import { setUp } from "../support/pinned-programs.ts";
import { write } from "../support/projects.ts";
import { scriptedModel } from "./scripted-model.ts";

const SETTINGS = {
  check_for_update_on_startup: false,
  analytics: { enabled: false },
  feedback: { enabled: false },
  // Its first turn goes ahead without a server that is slow to start, and a scripted model has no second.
  mcp_optional_startup_grace_ms: 30_000,
};

export function codex(context: TestContext) {
  const program = setUp({ script: "@openai/codex/bin/codex.js" }, context);
  write(program.home, { ".codex/config.toml": stringify(SETTINGS) });
  // Codex stores the name of the variable that holds a key, not the key.
  let keyEnv = {};

  return {
    ...program,

    /** Without a key, `codex mcp add` goes on to sign in. */
    startLogin: (url: string) => program.start(["mcp", "add", "dejabug", "--url", url], { BROWSER: "true" }),

    addServer(url: string, key: string) {
      keyEnv = { DEJABUG_API_KEY: key };
      return program.succeed(["mcp", "add", "dejabug", "--url", url, "--bearer-token-env-var", "DEJABUG_API_KEY"]);
    },

    /** Has the model call a tool, and returns the text that the model gets back. */
    async callTool(name: string, args: object) {
      // The default model reaches MCP tools only from JavaScript, which it hands to `exec`.
      const input = `text((await tools.mcp__dejabug__${name}(${JSON.stringify(args)})).structuredContent)`;
      const model = await scriptedModel("/v1/responses", [
        response({ type: "custom_tool_call", call_id: "call", name: "exec", input }),
        response({ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }),
      ]);
      const provider = {
        model_provider: "scripted",
        model_providers: { scripted: { name: "scripted", base_url: `${model.url}/v1` } },
      };
      write(program.home, { ".codex/scripted.config.toml": stringify(provider) });
      await program.succeed(["exec", "--profile", "scripted", "--skip-git-repo-check", "Use Dejabug."], keyEnv);

      const { output } = model.requests.at(-1).input.find(({ type }) => type === "custom_tool_call_output");
      return output.at(-1).text;
    },
  };
}

/** A response of one item, as the Responses API streams it. */
function response(item: object) {
  const id = `resp_${randomUUID()}`;
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id } },
  ];
}
