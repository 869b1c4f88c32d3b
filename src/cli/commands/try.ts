import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Failure, getErrorCode, getErrorMessage, ignoreFailure } from "../../core/failure.ts";
import { git } from "../../relay/git/run.ts";
import { quoteForShell, selfCommand } from "../installation.ts";
import { FIRST_BUGS } from "../setup/first-bugs.ts";
import { type Format, print } from "../terminal.ts";

export async function tryIt(folder: string, options: Format & { lang: keyof typeof FIRST_BUGS }): Promise<void> {
  const { files, command, error } = FIRST_BUGS[options.lang];
  const path = resolve(folder);
  try {
    await mkdir(dirname(path), { recursive: true });
    await mkdir(path);
    for (const [name, text] of Object.entries({ ...files, ".gitignore": "__pycache__/\n" }))
      await writeFile(join(path, name), text, { flag: "wx" });
  } catch (problem) {
    if (getErrorCode(problem) !== "EEXIST")
      throw new Failure("invalid_argument", `Cannot make ${path}: ${getErrorMessage(problem)}`);
    throw new Failure("refused", `${path} is already there. Name a new folder: ${selfCommand()} try FOLDER`);
  }
  await commitAll(path);

  print(
    options,
    { folder: path, files: Object.keys(files), command, error },
    `Made ${path}: three files with one bug, in a file that the trace does not name.

1. See it fail with ${error}
     cd ${quoteForShell(folder.startsWith("-") ? path : folder)}
     ${command}
2. Let your agent run and debug it:
     ${selfCommand()} allow ${quoteForShell(command)}
3. Start your agent in that folder, and say:
     "${command} fails. Use Dejabug to find the cause, fix it and verify the fix."
4. Bring the bug back with \`git checkout .\`, and ask again. This time lookup_error has the fix.`,
  );
}

/** As a repository it is a project of its own, even inside another, and its fix is remembered as a diff. */
async function commitAll(path: string): Promise<void> {
  const identity = { "user.name": "Dejabug", "user.email": "try@dejabug.invalid", "commit.gpgSign": "false" };
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Add a checkout with one bug"]]) {
    if ((await git(path, args, { config: identity }).catch(ignoreFailure))?.status !== 0) break;
  }
}
