import { execFileSync, spawn } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { watch } from "../support/cli.ts";
import type { GatewayAddress } from "../support/gateway.ts";
import { repository, scratch } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

export const HOSTING_COMMANDS = ["gateway", "demo", "admin migrate"];

const FILES = {
  "package.json": '{"type": "module"}',
  "sum.js": "const answer = 40 + 2;\nconsole.log(half(answer));\nfunction half(n) { return n / 2; }\n",
  "sum.py": "answer = 40 + 2\nprint(answer)\ndef half(n): return n // 2\nhalf(answer)\n",
};

/** Past any shim, such as pyenv's, which would need the rest of PATH. */
const LOCATE = {
  node: () => process.execPath,
  python3: () => output("python3", "-c", "import sys; print(sys.executable)"),
  git: () => output("sh", "-c", "command -v git"),
  sh: () => "/bin/sh",
  npm: () => output("sh", "-c", "command -v npm"),
};

const output = (file: string, ...args: string[]) => execFileSync(file, args, { encoding: "utf8" }).trim();

/** Someone else's machine: an empty home, and a PATH with only these programs, git and a shell. */
export function machine(...programs: (keyof typeof LOCATE)[]) {
  const [home, bin] = [scratch(), scratch()];
  for (const name of [...programs, "git", "sh"] as const) symlinkSync(LOCATE[name](), join(bin, name));

  function start([file, ...args]: string[], env = {}) {
    const child = spawn(file, args, { cwd: home, env: { HOME: home, PATH: bin, ...env } });
    onTestFinished(() => void child.kill("SIGKILL"));
    return watch(child);
  }
  return { home, bin, start, run: (argv: string[], env = {}) => start(argv, env).ended };
}

export type Machine = ReturnType<typeof machine>;

/** Starts that machine's `dejabug relay`, then reads a file, probes its second line and traces it through the gateway. */
export async function expectToRelay(gateway: GatewayAddress, { start }: Machine, command: string) {
  const file = command.split(" ")[1];
  const user = await newUser({ gateway });
  const relay = start(["dejabug", "relay", "--root", repository({ files: FILES }), "--allow-run", command], {
    DEJABUG_API_BASE: gateway.url,
    DEJABUG_API_KEY: user.key,
  });
  await relay.said("ready");

  expect(JSON.stringify(await user.call("read_file", { path: file }))).toContain("answer = 40 + 2");
  const { probes } = await user.call("debug_probe", { command, probes: [{ file, line: 2 }] });
  expect(probes[0].hits[0].locals).toMatchObject({ answer: "42" });
  expect((await user.call("debug_trace", { command })).calls).toEqual([expect.stringContaining("half(42) → 21")]);
  expect((await relay.stop()).stderr).not.toMatch(/warning/i);
}

export async function expectToNeedFullPackage({ run }: Machine, command: string) {
  expect(await run(["dejabug", ...command.split(" ")])).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(new RegExp(`^\`dejabug ${command}\` needs the full package.*\n$`)),
  });
}
