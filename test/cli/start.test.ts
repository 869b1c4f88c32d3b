import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { readInstance } from "../../src/host/instance.ts";
import { isRunning } from "../host/processes.ts";
import { CLEAN_ENV, REPOSITORY } from "../support/cli.ts";
import { scratch } from "../support/projects.ts";

test("npm start takes the gateway's flags, and a signal to npm alone stops everything", async () => {
  const data = scratch();
  const npm = spawn("npm", ["start", "--", "--port", "0", "--data", data], {
    cwd: REPOSITORY,
    env: CLEAN_ENV,
    stdio: "ignore",
  });
  onTestFinished(() => void npm.kill("SIGTERM"));
  await expect.poll(() => readInstance(data).catch(() => undefined)).toBeDefined();
  const { url, pid, children } = await readInstance(data);
  expect((await fetch(`${url}/health`)).status).toBe(200);

  npm.kill("SIGTERM");
  await once(npm, "exit");
  expect([pid, ...Object.values(children)].filter(isRunning)).toEqual([]);
});
