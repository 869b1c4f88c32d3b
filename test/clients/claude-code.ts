import { randomUUID } from "node:crypto";
import type { TestContext } from "vitest";
import { setUp } from "../support/pinned-programs.ts";
import { scriptedModel } from "./scripted-model.ts";

const PROGRAM = {
  // The package's own launcher for an install without scripts.
  script: "@anthropic-ai/claude-code/cli-wrapper.cjs",
  env: { DISABLE_AUTOUPDATER: "1", DISABLE_TELEMETRY: "1", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
};

export function claudeCode(context: TestContext) {
  const program = setUp(PROGRAM, context);

  async function converse(calls: ReturnType<typeof toolUse>[], allowed: string[]) {
    const model = await scriptedModel("/v1/messages", [
      ...calls.map((call) => message(call, "tool_use")),
      message({ block: { type: "text", text: "" }, delta: { type: "text_delta", text: "Done." } }, "end_turn"),
    ]);
    const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "unused" };
    await program.succeed(["-p", "Use Dejabug.", "--allowedTools", allowed.join(",")], env);
    return model.requests;
  }

  return {
    ...program,

    addServer(url: string, key?: string) {
      const header = key ? ["--header", `Authorization: Bearer ${key}`] : [];
      return program.succeed(["mcp", "add", "--scope", "user", "--transport", "http", "dejabug", url, ...header]);
    },

    async startLogin(url: string) {
      await this.addServer(url);
      return program.startInTerminal(["mcp", "login", "dejabug", "--no-browser"]);
    },

    /** Has the model call a tool, and returns the text that the model gets back. */
    async callTool(name: string, args: object) {
      const tool = `mcp__dejabug__${name}`;
      const call = toolUse(tool, args);
      // An MCP tool's schema is not loaded until the model has searched for it.
      const requests = await converse([toolUse("ToolSearch", { query: `select:${tool}` }), call], [tool]);
      const blocks = requests.at(-1).messages.flatMap(({ content }) => content);
      return blocks.find(({ tool_use_id }) => tool_use_id === call.block.id)?.content;
    },

    /** Has the model use Claude Code's own tools in turn, and returns each request that the model gets. */
    useTools(calls: [name: string, input: object][]) {
      return converse(
        calls.map(([name, input]) => toolUse(name, input)),
        calls.map(([name]) => name),
      );
    },
  };
}

function toolUse(name: string, input: object) {
  return {
    block: { type: "tool_use", id: `toolu_${randomUUID()}`, name, input: {} },
    delta: { type: "input_json_delta", partial_json: JSON.stringify(input) },
  };
}

/** A message of one block, as the Messages API streams it. */
function message({ block, delta }, stop_reason: string) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const start = {
    id: `msg_${randomUUID()}`,
    type: "message",
    role: "assistant",
    model: "scripted",
    content: [],
    usage,
  };
  return [
    { type: "message_start", message: start },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
}
