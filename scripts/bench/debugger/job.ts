import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { freePort } from "../../../test/support/free-port.ts";
import { copyJob, JOBS } from "../../../test/support/jobs.ts";
import { deadline, type Env, kill, untilListening } from "./machine.ts";

const Trigger = z.object({ url: z.string(), method: z.string().optional(), body: z.string().optional() });
type Trigger = z.infer<typeof Trigger>;

const Job = z.object({
  name: z.string(),
  language: z.string(),
  setup: z.string().nullable(),
  command: z.string(),
  probe: z.looseObject({ file: z.string(), line: z.number() }).nullable(),
  trigger: Trigger.nullable(),
  file: z.string(),
  line: z.number(),
  variable: z.string(),
  value: z.string(),
});
export type Job = z.infer<typeof Job>;
export type CopiedJob = Job & { root: string };

export const jobs = z.array(Job).parse(JOBS);

/** A server is moved to a free port, lest the request reach a test that is running the same job. */
export async function prepare(job: Job, parent: string): Promise<CopiedJob> {
  const root = copyJob(job, parent);
  if (!job.trigger) return { ...job, root };
  const { port } = new URL(job.trigger.url);
  const free = String(await freePort());
  replaceUnder(root, port, free);
  return { ...job, root, trigger: { ...job.trigger, url: job.trigger.url.replace(port, free) } };
}

function replaceUnder(folder: string, from: string, to: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) replaceUnder(path, from, to);
    else if (entry.isFile()) writeFileSync(path, readFileSync(path, "latin1").replaceAll(from, to), "latin1");
  }
}

export async function sendTrigger({ url, method, body }: Trigger, signal: AbortSignal): Promise<void> {
  await untilListening(Number(new URL(url).port), signal);
  await (await fetch(url, { method, body, signal })).text();
}

/** The milliseconds until the command ends or, for a server, until it has answered. */
export async function runPlain({ command, root, trigger }: CopiedJob, env: Env): Promise<number> {
  const signal = deadline(120_000);
  const start = performance.now();
  const child = spawn(command, { shell: true, cwd: root, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  child.stdout.resume();
  child.stderr.resume();
  const closed = once(child, "close");
  try {
    await (trigger ? sendTrigger(trigger, signal) : once(child, "close", { signal }));
    return performance.now() - start;
  } finally {
    if (child.pid) kill([-child.pid]);
    await closed;
  }
}
