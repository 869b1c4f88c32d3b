import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { addUser } from "../../../src/client/admin.ts";
import { startGateway } from "../../../src/host/gateway.ts";
import { readInstance } from "../../../src/host/instance.ts";
import { startCli } from "../../../test/support/cli.ts";
import { repository } from "../../../test/support/projects.ts";
import { debug, type Subject } from "./calls.ts";
import { post } from "./client.ts";
import { FILES, SOURCE } from "./errors.ts";
import type { Server } from "./processes.ts";

const BATCH = 2_000;
/** Too high to refuse a call, so that the cost of checking them is still measured. */
const LIMITS = { DEJABUG_RATE_LIMIT: "1000000" };
const Kept = z.object({ key: z.string(), root: z.string() });

export interface Gateway extends Server {
  adminToken: string;
  databasePid: number;
}

export async function startOn(packageRoot: string, folder: string): Promise<Gateway> {
  const dataDir = join(folder, "data");
  const options = { packageRoot, dataDir, port: 0, host: "127.0.0.1", settings: LIMITS, onProgress: () => {} };
  const gateway = await startGateway(options);
  const { children } = await readInstance(dataDir);
  return { ...gateway, pid: children.workerd, databasePid: Number(children.database) };
}

export async function withRelay<Result>({ url, key, root }: Subject, work: () => Promise<Result>): Promise<Result> {
  const env = { DEJABUG_CONFIG_PATH: `${root}-config/config.json`, DEJABUG_API_BASE: url, DEJABUG_API_KEY: key };
  const relay = startCli(["relay"], { cwd: root, env });
  try {
    await relay.said("ready");
    return await work();
  } finally {
    await relay.stop();
  }
}

/** A user with a repository and `size` errors in its project, unless `folder` has one already. */
export async function seeded(metered: Gateway, folder: string, size: number): Promise<Subject> {
  const { url, adminToken } = metered;
  const [note, project] = [join(folder, `${size}.json`), `shop-${size}`];
  if (existsSync(note)) return { ...Kept.parse(JSON.parse(readFileSync(note, "utf8"))), url, size };

  const admin = { origin: url, token: adminToken, direct: true };
  const { api_key: key } = await addUser(admin, { email: `${project}@example.com` });
  const files = Object.fromEntries(FILES.map((file) => [file, SOURCE]));
  const subject = { url, key, size, root: repository({ files, name: project, parent: folder }) };
  // This makes the project, and leaves it as the one that the user's calls mean.
  await withRelay(subject, () => debug(subject));
  for (let from = 0; from < size; from += BATCH) {
    const answer = await post(subject, "/bench/seed", { key, project, from, to: Math.min(from + BATCH, size) });
    if (!answer.includes("rowsWritten")) throw new Error(`Seeding failed: ${answer}`);
  }
  writeFileSync(note, JSON.stringify(Kept.parse(subject)), { mode: 0o600 });
  return subject;
}
