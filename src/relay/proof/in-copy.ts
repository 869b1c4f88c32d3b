import { recognise } from "../../core/errors/recognise.ts";
import { Failure } from "../../core/failure.ts";
import { type Root, within } from "../root.ts";
import type { Command } from "../run/command.ts";
import { Output } from "../run/output.ts";
import { ScratchCopy } from "../scratch/scratch-copy.ts";
import { type Execution, execute, type Patience } from "./execute.ts";

interface Alteration {
  apply(copy: ScratchCopy): Promise<void>;
  /** The files of which it matters whether the command writes them. */
  watched?: string[];
}

/** Runs a command in a new copy of the project. */
export async function runInCopy(
  root: Root,
  command: Command,
  patience: Patience,
  alteration?: Alteration,
): Promise<Execution & { written: string[] }> {
  const copy = await ScratchCopy.of(root).catch(asObstacle);
  try {
    await alteration?.apply(copy).catch(asObstacle);
    const watched = alteration?.watched ?? [];
    const before = await copy.stampsOf(watched);
    const execution = await execute(copy.commandFor(command), patience).catch(asObstacle);
    const printed = execution.output.whole;
    const [stray] = recognise(printed).errors[0].locations.flatMap(
      ({ file }) => (file.startsWith("/") && within(root.path, file)) || [],
    );
    if (stray) throw cannotRunFromCopy(`it still runs the real tree's ${stray}.`);
    const output = new Output();
    output.append(copy.asReal(printed));
    const after = await copy.stampsOf(watched);
    return { ...execution, output, written: watched.filter((_, index) => before[index] !== after[index]) };
  } finally {
    await copy.remove();
  }
}

export function cannotRunFromCopy(reason: string): Failure {
  return new Failure("unsupported", `This project cannot be run from a copy: ${reason}`);
}

function asObstacle(error: unknown): never {
  if (error instanceof Failure) throw cannotRunFromCopy(error.message);
  // A file that cannot be read or linked, or a full disk.
  throw error instanceof Error && "syscall" in error
    ? cannotRunFromCopy(`it could not be copied (${error.syscall}).`)
    : error;
}
