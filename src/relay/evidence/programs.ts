import { existsSync } from "node:fs";
import { posix } from "node:path";
import type { ProgramFact } from "../../core/protocol/evidence.ts";
import { nearest } from "../../core/text/nearest.ts";
import { baseName, upFrom } from "../../core/text/posix-path.ts";
import { onPath } from "../run/programs.ts";
import { namesIn } from "./installed/npm.ts";
import { virtualenvsAbove } from "./installed/python.ts";
import type { Survey } from "./survey.ts";

const PLAIN_NAME = /^\w[\w.+-]*$/;

export async function programFact(name: string, survey: Survey): Promise<ProgramFact | undefined> {
  if (!PLAIN_NAME.test(name)) return undefined;
  const virtualenvs = await virtualenvsAbove(survey.cwd, survey);
  const folders = [
    ...upFrom(survey.cwd).map((folder) => posix.join(folder, "node_modules/.bin")),
    ...virtualenvs.flatMap((folder) => [`${folder}/bin`, `${folder}/Scripts`]),
  ];
  // These are links, and where they lead does not matter.
  const tool = folders
    .flatMap((folder) => [`${folder}/${name}`, `${folder}/${name}.exe`])
    .find((path) => existsSync(posix.join(survey.root.path, path)));
  const script = (await survey.files()).find((path) => baseName(path) === name);
  const tools = await Promise.all(folders.map((folder) => namesIn(survey, folder)));
  return {
    name,
    isOnPath: onPath(name, { env: {} }).length > 0,
    inProject: tool ?? script,
    nearest: nearest(name, tools.flat()),
  };
}
