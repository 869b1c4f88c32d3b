import { realpath } from "node:fs/promises";
import { getErrorMessage } from "../../core/failure.ts";
import { printable } from "../../core/text/printable.ts";
import { openRoot } from "../../relay/root.ts";
import { createImpatientAsk } from "../run/ask-memory.ts";
import { isCi } from "../run/ci.ts";
import { type Follower, follow } from "../run/follow.ts";
import { exitLike, passThrough } from "../run/pass-through.ts";

/** Whatever goes wrong on our side is one line on standard error, and never changes how the command ends. */
export async function run(argv: [string, ...string[]], { learn = !isCi() }: { learn?: boolean }): Promise<void> {
  const follower = await prepare(argv, learn).catch((error: unknown) => getErrorMessage(error));
  const startedAt = Date.now();
  const { exitCode, signal, isVoid, output } = await passThrough(argv);

  const lines: string[] = [];
  const tell = (more: string[]): void => void lines.push(...more);
  if (typeof follower === "string") tell(isVoid || exitCode === 0 ? [] : [`Memory was not asked. ${follower}`]);
  else if (!isVoid) {
    await follower({ exitCode, output, startedAt }, tell).catch((error: unknown) =>
      tell([`Memory is out of reach. ${getErrorMessage(error)}`]),
    );
  }
  const said = lines.map(
    (line) => `${line.startsWith(" ") ? "" : "Dejabug: "}${printable(line).replaceAll("\n", " ")}\n`,
  );

  await exitLike({ exitCode, signal }, said.join(""));
}

async function prepare(argv: [string, ...string[]], learns: boolean): Promise<Follower> {
  const [root, cwd] = await Promise.all([openRoot(undefined), realpath(".")]);
  return follow(root, { argv, cwd, env: {} }, createImpatientAsk(root), learns);
}
