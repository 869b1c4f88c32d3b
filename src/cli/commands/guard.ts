import { resolve } from "node:path";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { listStagedMarkers } from "../../relay/instruments/staged.ts";
import { openRoot } from "../../relay/root.ts";
import { installGuard, uninstallGuard } from "../guard/hook.ts";
import { findHookPaths, type HookPaths } from "../guard/paths.ts";
import { selfCommand } from "../installation.ts";
import { oneLine } from "../terminal.ts";

interface Options {
  root?: string;
}

export async function install(options: Options): Promise<void> {
  const { hook } = await changeHook(options, installGuard);
  console.log(oneLine(`${hook} now refuses a commit with debug markers. To undo: ${selfCommand()} guard uninstall`));
}

export async function uninstall(options: Options): Promise<void> {
  const { hook, result: wasThere } = await changeHook(options, uninstallGuard);
  console.log(oneLine(wasThere ? `${hook} is as it was before the guard.` : `${hook} has no guard.`));
}

export async function check(options: Options): Promise<void> {
  const index = process.env.GIT_INDEX_FILE;
  const markers = await listStagedMarkers(await requireRepository(options), index && resolve(index));
  if (markers.length === 0) return;
  const lines = markers.map(({ file, line, id }) => `  ${oneLine(file)}:${line}  ${id}`);
  const remedy = `Run \`${selfCommand()} cleanup\` and stage those files again, or commit with --no-verify.`;
  throw new Failure("refused", ["What is staged has debug markers:", ...lines, remedy].join("\n"));
}

async function changeHook<T>(
  options: Options,
  change: (places: HookPaths) => Promise<T>,
): Promise<{ hook: string; result: T }> {
  const places = findHookPaths(await requireRepository(options));
  try {
    return { hook: places.hook, result: await change(places) };
  } catch (error) {
    if (!getErrorCode(error)) throw error;
    throw new Failure("invalid_argument", `Cannot change ${places.hook}: ${getErrorMessage(error)}`);
  }
}

async function requireRepository({ root }: Options): Promise<string> {
  const { path, repository } = await openRoot(root || undefined);
  if (!repository) throw new Failure("not_found", `${path} is not in a git repository.`);
  return repository;
}
