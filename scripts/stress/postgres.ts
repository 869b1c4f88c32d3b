import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Teardown } from "../../src/host/teardown.ts";
import { freePort } from "../../test/support/free-port.ts";
import { asSuperuser } from "../../test/support/scratch-database.ts";
import { until } from "./wait.ts";

const DEBIAN = "/usr/lib/postgresql";
const NOBODY = 65_534;
/** Postgres refuses to run as root. */
const OWNER = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

/** A Postgres server of the run's own. It is our child, so its pid cannot come to be anybody else's. */
export class Postgres {
  readonly port: number;
  readonly #folder = mkdtempSync(join(tmpdir(), "dejabug-stress-pg-"));
  #child: ChildProcess | undefined;
  #isRemoved = false;

  constructor(port: number) {
    this.port = port;
  }

  static async create(teardown: Teardown): Promise<Postgres> {
    const postgres = new Postgres(await freePort());
    teardown.add(() => postgres.#remove());
    if (OWNER) chownSync(postgres.#folder, OWNER.uid, OWNER.gid);
    const flags = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
    execFileSync(program("initdb"), flags, { cwd: postgres.#folder, ...OWNER });
    await postgres.start();
    return postgres;
  }

  url(port: number = this.port): string {
    return `postgres://postgres@127.0.0.1:${port}/postgres`;
  }

  /** After a kill, a new server exits until the old one's backends have noticed and gone, so it is tried again. */
  async start(): Promise<void> {
    const flags = ["-D", "data", "-h", "127.0.0.1", "-p", String(this.port), "-k", this.#folder];
    await until("Postgres answers", () => {
      if (!this.#running() && !this.#isRemoved) {
        this.#child = spawn(program("postgres"), flags, { cwd: this.#folder, stdio: "ignore", ...OWNER });
      }
      return asSuperuser("select 1", this.url());
    });
  }

  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    const child = this.#running();
    if (child?.kill(signal)) await once(child, "exit");
  }

  #running(): ChildProcess | undefined {
    return this.#child?.exitCode === null && this.#child.signalCode === null ? this.#child : undefined;
  }

  async #remove(): Promise<void> {
    this.#isRemoved = true;
    await this.kill("SIGQUIT");
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function program(name: string): string {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...(process.env.PATH ?? "").split(":"), ...versions.map((version) => join(DEBIAN, version, "bin"))];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  if (found) return found;
  throw new Error(`Postgres's ${name} was not found. Install it, for example with: apt-get install postgresql`);
}
