import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { addUser } from "../../../src/client/admin.ts";
import { RunReport } from "../../../src/core/protocol/debugging.ts";
import { readInstance } from "../../../src/host/instance.ts";
import { startCli } from "../../../test/support/cli.ts";
import type { GatewayAddress } from "../../../test/support/gateway.ts";
import { probeArguments } from "../../../test/support/jobs.ts";
import { reasonOf } from "../figures.ts";
import { type Answer, type Attempt, type Call, CLIENT_INFO, caller, costOf } from "./answers.ts";
import type { Job } from "./job.ts";
import { type Env, interrupted } from "./machine.ts";

const MAX_CALLS = 4;
let users = 0;

/** Gives `work` a new user whose one relay serves `root`. */
export async function withRelay<Result>(
  gateway: GatewayAddress,
  root: string,
  env: Env,
  work: (call: Call) => Promise<Result>,
): Promise<Result> {
  const { adminToken } = await readInstance(gateway.dataDir);
  const admin = { origin: gateway.url, token: adminToken, direct: true };
  const { api_key: key } = await addUser(admin, { email: `bench-${++users}@example.com` });
  const relay = startCli(["relay", "--root", root, "--allow-all"], {
    env: { ...env, DEJABUG_API_BASE: gateway.url, DEJABUG_API_KEY: key },
  });
  const client = new Client(CLIENT_INFO);
  try {
    await relay.said("ready");
    const requestInit = { headers: { Authorization: `Bearer ${key}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", gateway.url), { requestInit }));
    return await work(caller(client, interrupted));
  } finally {
    await client.close();
    await relay.stop();
  }
}

export async function probe(job: Job, call: Call): Promise<Attempt> {
  const answers: Answer[] = [];
  const start = performance.now();
  const attempt = (failure?: string): Attempt => ({ ...costOf(answers), ms: performance.now() - start, failure });
  try {
    while (answers.length < MAX_CALLS) {
      const answer = await call("debug_probe", probeArguments(job));
      answers.push(answer);
      if (RunReport.parse(answer.structured).status === "pending") continue;
      return attempt(answer.text.includes(job.value) ? undefined : "not in the answer");
    }
    return attempt("still running");
  } catch (error) {
    return attempt(reasonOf(error));
  }
}
