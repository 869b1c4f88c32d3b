import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf } from "../figures.ts";
import { type Attempt, costOf } from "./answers.ts";
import { type CopiedJob, sendTrigger } from "./job.ts";
import type { Env } from "./machine.ts";
import type { Peer } from "./peer-install.ts";
import { launchOf } from "./peer-launch.ts";
import { type PeerSession, POLL_MS, withPeer } from "./peer-session.ts";

const LIMIT_MS = 30_000;
const MAX_HITS = 50;

async function start(session: PeerSession, job: CopiedJob, logMessage?: string): Promise<void> {
  const { root, file, line, command, trigger } = job;
  // Sent as soon as the port opens, and never awaited: a paused server does not answer.
  if (trigger) sendTrigger(trigger, session.signal).catch(() => {});
  await session.start(launchOf(command, root), root, { file: join(root, file), line, logMessage });
}

/** The two short ways to a value. Each returns once the value has been shown. */
const WAYS = {
  async breakpoint(session: PeerSession, job: CopiedJob): Promise<void> {
    await start(session, job);
    for (let hits = 0; hits < MAX_HITS; hits++) {
      if (!(await session.pauses())) throw new Error(hits ? `not shown at ${hits} stops` : "ended without stopping");
      const { text } = await session.ask("evaluate_expression", { expression: job.variable });
      if (text.includes(job.value)) return;
      await session.insist("continue_execution");
    }
    throw new Error(`not shown at ${MAX_HITS} stops`);
  },

  async logpoint(session: PeerSession, job: CopiedJob): Promise<void> {
    await start(session, job, `{${job.variable}}`);
    for (;;) {
      const state = await session.state();
      const answer = await session.peek("get_output", { limit: 1_000 });
      if (answer.text.includes(job.value)) {
        session.answers.push(answer);
        return;
      }
      if (state !== "running") throw new Error(`${state} without logging it`);
      await sleep(POLL_MS);
    }
  },
};
type Way = keyof typeof WAYS;

export function askPeer(peer: Peer, job: CopiedJob, env: Env, way: Way): Promise<Attempt> {
  return withPeer(peer, env, LIMIT_MS, async (session) => {
    const begun = performance.now();
    const failure = await WAYS[way](session, job).then(
      () => undefined,
      (error) => reasonOf(session.signal.reason ?? error),
    );
    return { ...costOf(session.answers), ms: performance.now() - begun, failure };
  });
}

/** Tries both ways, which also warms the peer up, and picks the one with fewer calls, then fewer tokens. */
export async function bestWay(peer: Peer, job: CopiedJob, env: Env): Promise<{ way: Way } | { failure: string }> {
  const tried: (Attempt & { way: Way })[] = [];
  for (const way of ["breakpoint", "logpoint"] as const) tried.push({ way, ...(await askPeer(peer, job, env, way)) });
  const [best] = tried.filter(({ failure }) => !failure).sort((a, b) => a.calls - b.calls || a.tokens - b.tokens);
  return best ? { way: best.way } : { failure: tried.map(({ way, failure }) => `${way}: ${failure}`).join("; ") };
}
