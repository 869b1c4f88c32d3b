import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { addUser } from "../../src/client/admin.ts";
import { readInstance } from "../../src/host/instance.ts";
import { applyEdits, type BrokenProject, copyBroken, shell, TOOL_PATH } from "./broken-projects.ts";
import { startCli } from "./cli.ts";
import type { GatewayAddress } from "./gateway.ts";

/** From here up, an agent would act on a fix without looking further. */
const CONFIDENT = 0.6;

/** Breaks a project for real, asks `debug_error` under the read grant alone, applies fix 1, and runs it again. */
export async function scoreDiagnosis(gateway: GatewayAddress, project: BrokenProject) {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-broken-")));
  try {
    const root = await copyBroken(project, parent);
    const run = () => shell(project.command, join(root, project.cwd ?? ""));
    const { passed, output } = await run();
    if (passed) throw new Error(`${project.name} did not fail.`);

    const answer = await diagnose(gateway, root, {
      errorText: output,
      cwd: project.cwd,
      reproCommand: project.command,
    });
    const [fix] = answer.fixes ?? [];
    const said = [answer.root_cause, fix?.text, fix?.command, fix?.unified_diff].join("\n");
    const isSaid = (pattern: string) => new RegExp(pattern, "i").test(said);
    const isRight = Boolean(answer.root_cause) && project.mentions.every(isSaid) && !project.mustNot?.some(isSaid);
    const hasEdits = fix?.edits.length > 0;
    if (hasEdits) applyEdits(root, fix.edits);
    return {
      answer,
      output,
      cause: isRight
        ? "right"
        : !answer.root_cause
          ? "none"
          : fix?.confidence >= CONFIDENT
            ? "confidently wrong"
            : "unsure and wrong",
      edits: !hasEdits ? "none" : (await run()).passed ? "pass" : "still fails",
    };
  } finally {
    rmSync(parent, { recursive: true, force: true });
  }
}

async function diagnose({ url, dataDir }: GatewayAddress, root: string, args: object) {
  const admin = { origin: url, token: (await readInstance(dataDir)).adminToken, direct: true };
  const { api_key: key } = await addUser(admin, { email: `dev-${crypto.randomUUID()}@example.com` });
  const relay = startCli(["relay", "--root", root], {
    env: { DEJABUG_API_BASE: url, DEJABUG_API_KEY: key, PATH: TOOL_PATH },
  });
  const client = new Client({ name: "eval", version: "1" });
  try {
    await relay.said("ready");
    const requestInit = { headers: { Authorization: `Bearer ${key}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }));
    for (;;) {
      const { structuredContent: answer } = await client.callTool({ name: "debug_error", arguments: args });
      if (answer.status !== "pending") return answer;
    }
  } finally {
    await client.close();
    await relay.stop();
  }
}
