import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import { build } from "esbuild";
import type { Teardown } from "../../src/host/teardown.ts";
import { CLEAN_ENV, REPOSITORY } from "../../test/support/cli.ts";
import { pageScript } from "../build/page-script.mjs";
import { callTool } from "./call.ts";
import { Link } from "./link.ts";
import type { Random } from "./random.ts";
import type { Stack } from "./stack.ts";
import type { Place } from "./tenants.ts";
import { inLanes, until } from "./wait.ts";

const RELAYS_PER_PROCESS = 125;
const BUNDLE = join(REPOSITORY, "dist/bench/stress-relays.mjs");

/** A relay for each repository. They dial the gateway over a link, and run in two processes or more. */
export class Fleet {
  readonly link: Link;
  readonly #checkouts: Place[];
  readonly #processes = new Map<Place[], ChildProcess>();
  readonly #ending: AbortSignal;

  constructor(link: Link, checkouts: Place[], ending: AbortSignal) {
    this.link = link;
    this.#checkouts = checkouts;
    this.#ending = ending;
  }

  static async start(stack: Stack, places: Place[], teardown: Teardown): Promise<Fleet> {
    await build({
      entryPoints: [join(REPOSITORY, "scripts/stress/relay-process.ts")],
      outfile: BUNDLE,
      bundle: true,
      format: "esm",
      platform: "node",
      loader: { ".py": "text" },
      plugins: [pageScript],
      packages: "external",
    });
    const checkouts = places.filter(({ root }) => root);
    const fleet = new Fleet(await Link.to(Number(new URL(stack.admin.origin).port)), checkouts, teardown.signal);
    teardown.add(() => {
      for (const child of fleet.#processes.values()) child.kill("SIGKILL");
      return fleet.link.close();
    });
    const size = Math.min(RELAYS_PER_PROCESS, Math.ceil(checkouts.length / 2));
    for (let first = 0; first < checkouts.length; first += size) fleet.#spawn(checkouts.slice(first, first + size));
    await fleet.allServing();
    return fleet;
  }

  /** Kills one process in the middle of whatever its relays are doing, and starts another in its place. */
  killOne(random: Random): void {
    const [places, child] = random.pick([...this.#processes]);
    child.kill("SIGKILL");
    this.#spawn(places);
  }

  /** Ends once a file has been read through every relay. */
  async allServing(): Promise<void> {
    await inLanes(this.#checkouts, ({ gateway, name, root }) => {
      const read = () => callTool(gateway, "read_file", { path: "main.mjs", project: name });
      return until(`the relay of ${root} serves`, async () => (await read()).outcome === "ok", 500);
    });
  }

  #spawn(places: Place[]): void {
    if (this.#ending.aborted) return;
    const origin = `http://127.0.0.1:${this.link.port}`;
    const relays = places.map(({ root, gateway }) => ({ folder: root, origin, token: gateway.token }));
    const env = { ...CLEAN_ENV, STRESS_RELAYS: JSON.stringify(relays) };
    const child = fork(BUNDLE, { env, execArgv: [] }).on("exit", (code) => {
      if (code) throw new Error("A relay gave up, for the reason above.");
    });
    this.#processes.set(places, child);
  }
}
