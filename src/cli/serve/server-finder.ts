import { setTimeout as sleep } from "node:timers/promises";
import { listListeners } from "../../relay/run/processes.ts";
import { request } from "../../relay/run/request.ts";

const PRINTED =
  /(?<scheme>https?):\/\/(?<host>localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(?<port>\d{2,5})(?<path>\/[\w/.~-]*)?/;
/** Vite, Next, Astro and webpack label the address that is meant for a browser. */
const FOR_A_BROWSER = /\b(?:Local|Loopback)\b/;
const MAX_PRINTED = 20;
const MAX_PORTS_PROBED = 8;
const TICK_MS = 100;
/** A server has this long to print its address before its ports are probed. */
const SILENCE_MS = 1_000;
const CHECK_EVERY_MS = { starting: 500, later: 5_000 };
const STARTING_MS = 30_000;

/** Finds where the dev server listens. Only ports held by the command's own processes, and by no others, qualify. */
export class ServerFinder {
  url: URL | undefined;
  readonly #pids: () => Promise<number[]>;
  /** By port. */
  readonly #printed = new Map<number, { url: URL; isLabelled: boolean }>();
  /** When each port was first seen, and later whether it answered with a page. */
  readonly #ports = new Map<number, { since: number; answer?: { url: URL; isPage: boolean } | undefined }>();
  #nextCheckAt = 0;

  constructor(pids: () => Promise<number[]>) {
    this.#pids = pids;
  }

  read(line: string): void {
    const { scheme, host = "", port, path = "/" } = (line.includes("://") && PRINTED.exec(line)?.groups) || {};
    if (!port || Number(port) > 65_535) return;
    const [earlier, isLabelled] = [this.#printed.get(Number(port)), FOR_A_BROWSER.test(line)];
    if (earlier ? earlier.isLabelled || !isLabelled : this.#printed.size >= MAX_PRINTED && !isLabelled) return;
    const reachable = { "0.0.0.0": "127.0.0.1", "[::]": "localhost" }[host] ?? host;
    // Any other line's path may be that of one request.
    const url = new URL(`${scheme}://${reachable}:${port}${isLabelled ? path : ""}`);
    this.#printed.set(Number(port), { url, isLabelled });
    this.#nextCheckAt = 0;
  }

  /** Keeps checking, since the server can restart on another port, and another program can take its old one. */
  async follow(signal: AbortSignal, onChange: () => void): Promise<void> {
    const startedAt = Date.now();
    for (; !signal.aborted; await sleep(TICK_MS)) {
      if (Date.now() < this.#nextCheckAt) continue;
      const isStarting = !this.url && Date.now() - startedAt < STARTING_MS;
      this.#nextCheckAt = Date.now() + (isStarting ? CHECK_EVERY_MS.starting : CHECK_EVERY_MS.later);
      const [before, found] = [this.url?.href, await this.#findUrl()];
      this.url = found;
      if (found && found.href !== before && !signal.aborted) onChange();
    }
  }

  async #findUrl(): Promise<URL | undefined> {
    const all = await listListeners(this.#pids);
    const foreign = new Set(all.filter(({ isOurs }) => !isOurs).map(({ port }) => port));
    const ours = [...new Set(all.map(({ port }) => port))].filter((port) => !foreign.has(port)).sort((a, b) => a - b);
    const printed = [...this.#printed].filter(([port]) => ours.includes(port)).map(([, each]) => each);
    const found = (printed.find(({ isLabelled }) => isLabelled) ?? printed[0])?.url ?? (await this.#probePorts(ours));
    // Keep the last address while the server restarts, unless another program has taken the port.
    return found ?? (this.url && !foreign.has(Number(this.url.port)) ? this.url : undefined);
  }

  /** The lowest port that answers with a page, or else the lowest that speaks HTTP. Each is asked once. */
  async #probePorts(ours: number[]): Promise<URL | undefined> {
    for (const port of this.#ports.keys()) if (!ours.includes(port)) this.#ports.delete(port);
    const probes = ours.slice(0, MAX_PORTS_PROBED).map(async (port) => {
      const known = this.#ports.get(port) ?? { since: Date.now() };
      this.#ports.set(port, known);
      if (!("answer" in known) && Date.now() - known.since >= SILENCE_MS) known.answer = await probePort(port);
      return known.answer;
    });
    const answers = await Promise.all(probes);
    return (answers.find((answer) => answer?.isPage) ?? answers.find(Boolean))?.url;
  }
}

async function probePort(port: number): Promise<{ url: URL; isPage: boolean } | undefined> {
  const options = { headers: { accept: "text/html" }, maxBytes: 1_024 };
  const response = await request(new URL(`http://localhost:${port}`), options).catch(() => undefined);
  // Node's inspector says 400 to all but a debugger.
  if (!response || response.status === 400) return undefined;
  const isPage = response.status < 400 && /^\s*</.test(response.body);
  return { url: new URL(`http://${response.host}:${port}`), isPage };
}
