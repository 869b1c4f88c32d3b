import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import * as z from "zod";
import { type Answer, type Call, CLIENT_INFO, caller } from "./answers.ts";
import { deadline, type Env, familyOf, kill } from "./machine.ts";
import type { Peer } from "./peer-install.ts";
import type { Launch } from "./peer-launch.ts";

export const POLL_MS = 20;

const Reply = z.object({
  success: z.boolean().optional(),
  error: z.string().optional(),
  message: z.string().optional(),
  sessionId: z.string().optional(),
  sessions: z.array(z.object({ state: z.string() })).optional(),
});
const replyOf = ({ text }: Answer) => Reply.parse(JSON.parse(text));

/** The peer's one debug session, and the answers that count against it. */
export class PeerSession {
  readonly answers: Answer[] = [];
  private sessionId: string | undefined;

  constructor(
    private readonly call: Call,
    readonly signal: AbortSignal,
  ) {}

  /** A call that is not counted. */
  async peek(name: string, args = {}): Promise<Answer> {
    const answer = await this.call(name, { sessionId: this.sessionId, ...args });
    if (process.env.PEER_TRACE) console.error(name, JSON.stringify(args), answer.text);
    return answer;
  }

  async ask(name: string, args = {}): Promise<Answer> {
    const answer = await this.peek(name, args);
    this.answers.push(answer);
    return answer;
  }

  /** The peer reports a failure inside an ordinary answer. */
  async insist(name: string, args = {}): Promise<Answer> {
    const answer = await this.ask(name, args);
    const { success, error, message } = replyOf(answer);
    if (success === false) throw new Error(`${name}: ${error ?? message}`);
    return answer;
  }

  async start({ language, dapLaunchArgs, ...program }: Launch, cwd: string, breakpoint: object): Promise<void> {
    this.sessionId = replyOf(await this.insist("create_debug_session", { language })).sessionId;
    await this.insist("set_breakpoint", breakpoint);
    // Its default of pausing at an uncaught exception would only add stops on the way to a known line.
    const options = { dapLaunchArgs: { cwd, stopOnEntry: false, ...dapLaunchArgs }, breakOnExceptions: "none" };
    await this.insist("start_debugging", { ...program, ...options });
  }

  async state(): Promise<"paused" | "running" | "ended"> {
    const state = replyOf(await this.peek("list_debug_sessions")).sessions?.[0]?.state ?? "stopped";
    if (state === "paused") return state;
    return state === "stopped" || state === "error" ? "ended" : "running";
  }

  /** False if it ended instead. It has no call that waits, and the polling that takes its place is not counted. */
  async pauses(): Promise<boolean> {
    for (;;) {
      const state = await this.state();
      if (state !== "running") return state === "paused";
      await sleep(POLL_MS);
    }
  }
}

/** Gives `work` a server that has started already, and afterwards ends every process under it. */
export async function withPeer<Result>(
  { command, args }: Peer,
  env: Env,
  limitMs: number,
  work: (session: PeerSession) => Promise<Result>,
): Promise<Result> {
  const logs = mkdtempSync(join(tmpdir(), "dejabug-peer-"));
  const transport = new StdioClientTransport({
    command,
    args: [...args, "--log-file", join(logs, "server.log")],
    env: { ...env, TMPDIR: logs },
    cwd: logs,
    stderr: "ignore",
  });
  const client = new Client(CLIENT_INFO);
  try {
    await client.connect(transport);
    const signal = deadline(limitMs);
    return await work(new PeerSession(caller(client, signal), signal));
  } finally {
    if (transport.pid) kill(familyOf(transport.pid));
    await client.close();
    rmSync(logs, { recursive: true, force: true, maxRetries: 3 });
  }
}
