import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Duplex } from "node:stream";
import * as z from "zod";
import { withinDeadline } from "../../core/deadline.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import { VERSION } from "../../core/version.ts";
import { Output } from "../run/output.ts";
import { ProcessTree } from "../run/process-tree.ts";
import { createScratchFolder } from "../run/scratch-folder.ts";
import type { Destination } from "./destination.ts";
import { findBrowser } from "./find.ts";
import { buildFlags, PREFERENCES } from "./flags.ts";
import { NavigationGuard } from "./navigation-guard.ts";
import { Pipe } from "./pipe.ts";

/** The browser makes a socket in its temporary folder, and a socket's whole path must fit about 100 bytes. */
const SHORT_PATH_CHARS = 50;

export interface Browser {
  pipe: Pipe;
  guard: NavigationGuard;
  userAgent: string;
  /** Removed with the browser. */
  folder: string;
  /** Its DevTools port, if one was asked for. */
  port(): number | undefined;
}

interface BrowserOptions {
  destination: Destination;
  signal: AbortSignal;
  /** Lighthouse cannot use the pipe. */
  needsPort?: boolean;
}

/** Runs `use` with a headless browser and a fresh profile, and removes both afterwards. */
export async function withBrowser<T>(options: BrowserOptions, use: (browser: Browser) => Promise<T>): Promise<T> {
  const { destination, signal, needsPort = false } = options;
  const program = requireBrowser(destination.root);
  const folder = await createScratchFolder();
  let tree: ProcessTree | undefined;
  const stop = (): void => void tree?.kill();
  try {
    tree = await start(program, folder.path, needsPort);
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    return await use(await connect(tree, program, folder.path, destination));
  } finally {
    signal.removeEventListener("abort", stop);
    await tree?.kill();
    await folder.remove();
  }
}

function requireBrowser(root: string): string {
  const program = findBrowser(root);
  if (program) return program;
  throw new Failure(
    "unsupported",
    process.env.CHROME_PATH
      ? `The relay's CHROME_PATH, ${process.env.CHROME_PATH}, is not a program. The user can correct it or unset it.`
      : "The relay's machine has no Chrome, Chromium or Edge. The user can install one, or name it in CHROME_PATH.",
  );
}

async function start(program: string, folder: string, needsPort: boolean): Promise<ProcessTree> {
  const profile = join(folder, "profile");
  await mkdir(join(profile, "Default"), { recursive: true });
  await writeFile(join(profile, "Default", "Preferences"), JSON.stringify(PREFERENCES));
  const env = { BREAKPAD_DUMP_LOCATION: folder, ...(folder.length <= SHORT_PATH_CHARS && { TMPDIR: folder }) };
  return ProcessTree.start({ argv: [program, ...buildFlags(profile, needsPort)], cwd: folder, env }, 2);
}

async function connect(tree: ProcessTree, program: string, folder: string, to: Destination): Promise<Browser> {
  const [, stdout, stderr, input, output] = tree.child.stdio;
  if (!(input instanceof Duplex && output instanceof Duplex)) throw new Error("The browser has no pipe.");
  const printed = new Output();
  printed.follow(stdout);
  printed.follow(stderr);

  const pipe = new Pipe(input, output);
  const version = await pipe.browser
    .ask("Browser.getVersion", {}, z.object({ userAgent: z.string() }))
    .catch(ignoreFailure);
  if (!version) {
    await withinDeadline(tree.ended, 1_000);
    throw new Failure("unavailable", `${program} did not start as a browser. ${printed.tail(600)}`.trim());
  }
  return {
    pipe,
    guard: await NavigationGuard.attach(pipe.browser, to),
    userAgent: `${version.userAgent} Dejabug/${VERSION}`,
    folder,
    port: () => Number(/DevTools listening on ws:\/\/127\.0\.0\.1:(\d+)/.exec(printed.whole)?.[1]) || undefined,
  };
}
