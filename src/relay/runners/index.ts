import { resolve } from "node:path";
import { isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { type Root, tryRealPath } from "../root.ts";
import type { Command } from "../run/command.ts";
import { hasOption, parseArguments } from "./arguments.ts";
import { cargoTest } from "./cargo-test.ts";
import { goTest } from "./go-test.ts";
import { jest } from "./jest.ts";
import { findLaunches, type LaunchedProgram } from "./launch.ts";
import { mocha } from "./mocha.ts";
import { nodeTest } from "./node-test.ts";
import { readSmallFile } from "./paths.ts";
import { pytest } from "./pytest.ts";
import type { Runner, TestRun } from "./runner.ts";
import { tape } from "./tape.ts";
import { unittest } from "./unittest.ts";
import { vitest } from "./vitest.ts";

const RUNNERS: Runner[] = [vitest, jest, mocha, nodeTest, tape, pytest, unittest, goTest, cargoTest];

/** The one run of a test runner that is behind a command. Undefined when there is none, or more than one. */
export async function findTestRun(root: Root, command: Command): Promise<TestRun | undefined> {
  const launches = await findLaunches(root, { ...command, cwd: tryRealPath(command.cwd) ?? command.cwd });
  const runs = launches.flatMap((launch) => readLaunch(launch) ?? []);
  return runs.length === 1 ? runs[0] : undefined;
}

/** The test run that words added to a command would reach: a script's last step, if that is a test runner. */
export async function findLastTestRun(root: Root, command: Command): Promise<TestRun | undefined> {
  const launch = (await findLaunches(root, command)).at(-1);
  return launch && !launch.mayKeepArguments ? readLaunch(launch) : undefined;
}

export async function runsOnlyTests(root: Root, command: Command): Promise<boolean> {
  const launches = await findLaunches(root, command);
  return launches.length > 0 && launches.every(readLaunch);
}

function readLaunch(launch: LaunchedProgram): TestRun | undefined {
  for (const runner of RUNNERS) {
    const count = runner.countOwnWords(launch.argv) ?? (runsOwnTests(launch, runner) ? 1 : undefined);
    if (count === undefined) continue;
    const given = parseArguments(launch.argv.slice(count), runner.options);
    const configured = parseArguments(runner.readDefaultArgs?.(launch.cwd) ?? [], runner.options);
    const defaults = configured.options.filter(({ flag }) => !hasOption(given, flag));
    return { runner, launch, cwd: launch.cwd, ...given, options: [...defaults, ...given.options] };
  }
  return undefined;
}

/** Whether this is a file that runs its own tests, as in `node test/cart.js`. */
function runsOwnTests({ argv: [program, file = "", ...rest], cwd }: LaunchedProgram, { library }: Runner): boolean {
  if (!library || program !== "node" || rest.length > 0 || !isTestFile(file)) return false;
  return new RegExp(`(?:from |require\\()["']${library}["']`).test(readSmallFile(resolve(cwd, file)));
}
