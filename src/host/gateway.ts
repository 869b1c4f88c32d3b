import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Failure, getErrorMessage } from "../core/failure.ts";
import { bridgeBindings, type DatabaseBindings, databaseProgram } from "./database/program.ts";
import { isNeon, parseDatabaseUrl } from "./database/url.ts";
import { claimFolder, getLayout, type Layout, loadOrCreateSecret, randomSecret } from "./folder/data-folder.ts";
import { isLowOnDisk, isOutOfSpace, serveFreeBytes } from "./folder/disk.ts";
import { RotatingLog } from "./folder/log.ts";
import { removeInstance, writeInstance } from "./instance.ts";
import { reservePort } from "./port.ts";
import { type Child, type Program, startChild } from "./process/child.ts";
import { Supervisor } from "./process/supervisor.ts";
import { Teardown } from "./teardown.ts";
import { findWorkerd, prepareWorkerd, waitUntilHealthy } from "./workerd.ts";

/** A killed workerd closes its files one by one, so it can hold its port for a while after it has released the lock. */
const PORT_RELEASE_MS = 10_000;

export interface GatewayOptions {
  /** Holds dist/, migrations/ and wrangler.toml. */
  packageRoot: string;
  dataDir: string;
  /** 0 picks a free port. */
  port: number;
  host: string;
  /** Neon or any Postgres. Without it, PGlite in the data folder. */
  databaseUrl?: string | undefined;
  publicUrl?: string | undefined;
  /** Further settings of the Worker, by name. */
  settings?: Record<string, string | undefined>;
  /** Cancels the start, which then rejects with the signal's reason. It has no effect on a running gateway. */
  signal?: AbortSignal | undefined;
  onProgress(message: string): void;
}

export interface RunningGateway {
  url: string;
  adminToken: string;
  stop(): Promise<void>;
  /** Resolves after `stop()`. Rejects, with everything stopped, when a child cannot be restarted. */
  done: Promise<void>;
}

/** Starts a child and keeps it running. Port 0 is asked for once: a restart gets the port that the first start got. */
type Supervise = (programOn: (port: number) => Program) => Promise<Supervisor>;

/** Runs the Worker on workerd, with its database. Resolves once it is healthy, and leaves nothing behind if it rejects. */
export async function startGateway(options: GatewayOptions): Promise<RunningGateway> {
  const teardown = new Teardown();
  try {
    return await launch({ ...options, packageRoot: resolve(options.packageRoot) }, teardown);
  } catch (error) {
    const layout = getLayout(options.dataDir);
    const isUnexplained = !(error instanceof Failure) || error.code === "internal";
    const isFull = isOutOfSpace(error) || (isUnexplained && isLowOnDisk(layout));
    await teardown.run();
    options.signal?.throwIfAborted();
    if (!isFull) throw error;
    const problem = `The disk of ${layout.root} is full: make room, and start again. ${getErrorMessage(error)}`;
    throw new Failure("unavailable", problem, { cause: error });
  }
}

async function launch(options: GatewayOptions, teardown: Teardown): Promise<RunningGateway> {
  const { packageRoot, onProgress } = options;
  const stopping = teardown.signal;
  const signal = AbortSignal.any(options.signal ? [options.signal, stopping] : [stopping]);
  const layout = getLayout(options.dataDir);
  const binary = findWorkerd();

  const lock = await claimFolder(layout);
  teardown.add(lock.release);
  const wasKilled = existsSync(layout.instance);
  removeInstance(layout);
  teardown.add(() => removeInstance(layout));
  const port = await reservePort(options.host, options.port, wasKilled ? Date.now() + PORT_RELEASE_MS : 0);
  teardown.add(port.release);
  const log = new RotatingLog(layout.log);
  teardown.add(() => log.close());
  const disk = await serveFreeBytes(layout);
  teardown.add(disk.close);
  const secret = process.env.DEJABUG_SECRET || loadOrCreateSecret(layout.secret);
  const adminToken = randomSecret();

  let publish = (): void => {};
  const supervise: Supervise = async (programOn) => {
    const program = programOn(0);
    const child = await startChild(program, { lock, log, signal });
    const restart = (): Promise<Child> => startChild(programOn(child.port), { lock, log, signal: stopping });
    const onRestart = (): void => {
      try {
        publish();
      } catch (error) {
        // The earlier record stays, and only its children's pids are out of date.
        if (!isOutOfSpace(error)) throw error;
      }
    };
    const supervisor = new Supervisor({
      name: program.name,
      child,
      stopping,
      restart,
      isLowOnDisk: () => isLowOnDisk(layout),
      onRestart,
      onProgress,
    });
    teardown.add(() => supervisor.stop());
    return supervisor;
  };

  const database = await startDatabase(options, layout, supervise);
  const bindings = {
    ...options.settings,
    ...database.bindings,
    DISK_URL: disk.url,
    DEJABUG_SECRET: secret,
    DEJABUG_ADMIN_TOKEN: adminToken,
    DEJABUG_PUBLIC_URL: options.publicUrl,
  };
  const program = prepareWorkerd({ binary, packageRoot, layout, address: port.address, bindings });
  port.release();
  const workerd = await supervise(() => program);

  const supervisors = database.supervisor ? [workerd, database.supervisor] : [workerd];
  const supervised = Promise.race(supervisors.map((supervisor) => supervisor.done));
  await Promise.race([waitUntilHealthy(port.url, log.path, signal), supervised]);

  publish = () => {
    const children = { workerd: workerd.child.pid, database: database.supervisor?.child.pid };
    writeInstance(layout, { url: port.url, adminToken, pid: process.pid, children });
  };
  publish();
  const stop = (): Promise<void> => teardown.run();
  return { url: port.url, adminToken, stop, done: supervised.finally(stop) };
}

async function startDatabase(
  { databaseUrl, packageRoot, onProgress }: GatewayOptions,
  layout: Layout,
  supervise: Supervise,
): Promise<{ bindings: DatabaseBindings; supervisor?: Supervisor }> {
  if (databaseUrl) {
    const url = parseDatabaseUrl(databaseUrl);
    // Migrating here, not in the child, lets the child restart while the server is down.
    const { migrateServer } = await import("./database/migrate.ts");
    await migrateServer(databaseUrl, packageRoot);
    if (isNeon(url)) return { bindings: { DATABASE_URL: databaseUrl } };
  } else if (!existsSync(layout.postgres)) {
    onProgress("Creating the embedded database. This happens once, and takes a few seconds.");
  }

  const secret = randomSecret();
  const source = databaseUrl ? { url: databaseUrl } : { folder: layout.postgres, packageRoot };
  const supervisor = await supervise((port) => databaseProgram(packageRoot, { source, secret, port }));
  return { bindings: bridgeBindings(supervisor.child.port, secret), supervisor };
}
