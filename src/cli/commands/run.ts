import { realpath } from "node:fs/promises";
import { messageOf } from "../../core/failure.ts";
import { printable } from "../../core/text/printable.ts";
import { openRoot } from "../../relay/root.ts";
import { describeMemory } from "../memory-prose.ts";
import { isCi } from "../run/ci.ts";
import { endAs, passThrough } from "../run/pass-through.ts";
import { Reach } from "../run/reach.ts";
import type { Remembering, Standing } from "../run/remember.ts";

/** Whatever goes wrong on our side is one line on standard error, and never changes how the command ends. */
export async function run(argv: [string, ...string[]], { learn = !isCi() }: { learn?: boolean }): Promise<void> {
  const reach = new Reach();
  const prepared = await prepare(argv, learn, reach).catch((error: unknown) => messageOf(error));
  const startedAt = Date.now();
  const { exitCode, signal, isVoid, output } = await passThrough(argv);
  reach.refresh();

  const remember = async (): Promise<string[]> => {
    if (isVoid) return [];
    if (typeof prepared === "string") return exitCode === 0 ? [] : [`Memory was not asked. ${prepared}`];
    const { remembering, standing } = prepared;
    if (exitCode === 0) return standing ? remembering.passed(output, startedAt, standing) : [];
    const known = await remembering.failed(output, startedAt, { learns: learn, isSighting: () => true });
    return known ? describeMemory(known) : [];
  };
  const lines = await remember().catch((error: unknown) => [`Memory is out of reach. ${messageOf(error)}`]);
  const said = lines.map(
    (line) => `${line.startsWith(" ") ? "" : "Dejabug: "}${printable(line).replaceAll("\n", " ")}\n`,
  );

  await endAs({ exitCode, signal }, said.join(""));
}

async function prepare(
  argv: [string, ...string[]],
  learns: boolean,
  reach: Reach,
): Promise<{ remembering: Remembering; standing: Standing | undefined }> {
  // Loaded while the gateway is being asked whether it is there.
  const [{ Remembering }, root, cwd] = await Promise.all([
    import("../run/remember.ts"),
    openRoot(undefined),
    realpath("."),
  ]);
  const remembering = new Remembering(root, { argv, cwd, env: {} }, (work) => reach.with(root, work));
  return { remembering, standing: learns ? await remembering.standing() : undefined };
}
