import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

/** The developer's own settings and proxies, and those of the CI that runs these tests, must not reach a test. */
export const CLEAN_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(DEJABUG_|GITHUB_|GITLAB_CI$|DATABASE_URL$)|_proxy$/i.test(name)),
  ),
  DEJABUG_CONFIG_PATH: join(REPOSITORY, "node_modules/.cache/dejabug-tests/no-such-config.json"),
};

/** For a process that installs from a package registry. */
export const REGISTRY_ENV = { NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS };

/** Starts the built `dejabug` command. */
export function startCli(args: string[], { env = {}, cwd = REPOSITORY, stdin = "" as string | Uint8Array } = {}) {
  const child = spawn(process.execPath, [join(REPOSITORY, "dist/cli.js"), ...args], {
    cwd,
    env: { ...CLEAN_ENV, ...env },
  });
  child.stdin.on("error", () => {}).end(stdin);
  return watch(child);
}

/** Collects what a process prints, for a test to wait on. */
export function watch(child: ChildProcessWithoutNullStreams) {
  const printed = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (chunk) => (printed.stdout += chunk));
  child.stderr.setEncoding("utf8").on("data", (chunk) => (printed.stderr += chunk));
  let hasEnded = false;
  const ended = once(child, "close").then(([code]) => {
    hasEnded = true;
    return { code, ...printed };
  });

  return {
    child,
    printed,
    ended,
    /** Waits until stdout has said `word` that many times. */
    async said(word: string, times = 1) {
      const deadline = Date.now() + 100_000;
      while (printed.stdout.split(word).length <= times) {
        if (hasEnded || Date.now() > deadline)
          throw new Error(`Never said "${word}":\n${printed.stdout}${printed.stderr}`);
        await sleep(10);
      }
    },
    stop() {
      child.kill("SIGTERM");
      return ended;
    },
  };
}

export function runCli(...args: Parameters<typeof startCli>) {
  return startCli(...args).ended;
}
