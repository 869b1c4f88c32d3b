import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { TestContext } from "vitest";
import { REPOSITORY } from "./cli.ts";
import { needs } from "./programs.ts";

// Where scripts/with-recorder.sh puts them.
const NODE = join(REPOSITORY, "node_modules/.cache/node24/bin/node");
const FOLDER = join(REPOSITORY, "node_modules/.cache/recorder");

/** The real debug-recorder-mcp over stdio, with an empty database of its own. */
export async function startRecorder() {
  const home = mkdtempSync(join(tmpdir(), "dejabug-recorder-"));
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: NODE,
      // Through a symbolic link, it would not know itself for the main module, and exit.
      args: [realpathSync(join(FOLDER, "node_modules/debug-recorder-mcp/dist/mcp.js"))],
      env: { HOME: home, DEBUG_RECORDER_DB: join(home, "sessions.db"), LOG_LEVEL: "error" },
    }),
  );
  const send = (name: string, args: object) => client.callTool({ name, arguments: args });

  return {
    client,
    send,

    /** The answer's fields. Throws if the call fails. */
    async call(name: string, args: object) {
      const { isError, content, structuredContent } = await send(name, args);
      if (isError) throw new Error(`The recorder's ${name} failed: ${content[0].text}`);
      return structuredContent ?? JSON.parse(content[0].text);
    },

    async close() {
      await client.close();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** One that lasts as long as the test, which is skipped when it is not installed. */
export async function recorderFor(context: TestContext) {
  needs(context, "debug-recorder-mcp (see scripts/with-recorder.sh)", ["test", "-f", `${FOLDER}/installed-lock.json`]);
  const recorder = await startRecorder();
  context.onTestFinished(recorder.close);
  return recorder;
}
