import { isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { type ErrorKey, findError } from "../../core/memory/error-key.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { baseName } from "../../core/text/posix-path.ts";
import type { Case, Pass } from "./cases.ts";
import type { ExperimentSetup } from "./experiment.ts";
import { CannotRunFromCopy } from "./tree-runner.ts";
import type { Watch } from "./watch.ts";

const NO_SUCH_COMMAND =
  /Missing script|No rule to make target|Command "[^"]+" not found|no test files|No tests found|no tests ran/i;

/** Reproduces a failure that nobody watched, in a copy of the last commit. Returns the reason if it cannot. */
export async function reproduce(
  { runner, command, limits }: ExperimentSetup,
  watch: Watch,
  { tree: { commit, files }, outputs, startedAt }: Pass,
  named: ErrorKey | undefined,
): Promise<Case | string> {
  const never = `This command was never seen failing${named ? " with this error" : ""}`;
  if (!commit) return `${never}, and there is no commit to reproduce that from.`;
  // A new test, or a new script that the command runs, is what shows the failure. It is kept, and is no part of the
  // fix.
  const isNewCheck = ([path, entry]: (typeof files)[number]): boolean =>
    Boolean(entry?.isUntracked) && (isTestFile(path) || command.argv.some((word) => word.includes(baseName(path))));
  const changed = files.filter((file) => !isNewCheck(file) && !outputs.includes(file[0]));
  if (changed.length === 0) return `${never}, and nothing that it checks differs from the last commit.`;
  // A test added to an existing file is kept too, as long as some other change can be the fix.
  const code = changed.filter(([path, entry]) => !entry || !isTestFile(path));
  const undone = new Set(code.length > 0 ? code : changed);
  const tree = { commit, files: files.filter((file) => !undone.has(file)) };

  runner.noteRealRuns({ firstAt: 0, lastAt: startedAt });
  try {
    const { exitCode, wasStopped, recognition } = await runner.run(tree, command, limits);
    if (exitCode === 0) return `${never}, and it passes at the last commit too.`;
    if (wasStopped) return `${never}, and at the last commit it did not end in time.`;
    const error = named && findError(recognition.errors, named);
    if (!error && NO_SUCH_COMMAND.test(recognition.redacted)) return `${never}, and the last commit does not have it.`;
    if (named && !error) return `${never}, and at the last commit it fails with: ${recognition.errors[0].headline}`;

    const failure = await watch.describeFailure(recognition, Date.now(), { tree });
    const errors = [...(error ? [error] : []), ...selectFailingErrors(recognition.errors)];
    // The command wrote these files again in the copy, so they are its output and not part of the change.
    const written = [...undone].flatMap(([path, entry]) => (entry?.isUntracked && runner.has(path) ? path : []));
    return {
      failure: { ...failure, outputs: written, isReproduced: true },
      signatures: [...new Set(errors.map((it) => it.signature))],
    };
  } catch (error) {
    if (!(error instanceof CannotRunFromCopy)) throw error;
    return `${never}. ${error.message}`;
  }
}
