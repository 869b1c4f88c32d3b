import { Failure } from "../../core/failure.ts";
import { findMarkers, mayHoldMarkers } from "../../core/instruments/markers.ts";
import { decodeText } from "../../core/text/decode.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { git, gitBlob } from "../git/run.ts";

/** Finds `DBG_` in UTF-16 as well. `.` would not match a NUL. */
const ID_IN_ANY_WIDTH = "D[^_]?B[^_]?G[^_]?_";
const PATHS_AT_A_TIME = 100;

interface StagedMarker {
  file: string;
  line: number;
  id: string;
}

/** The markers in the files that the next commit would change, as they are staged. */
export async function listStagedMarkers(folder: string, indexFile?: string): Promise<StagedMarker[]> {
  const ask = async (...args: string[]): Promise<string[]> => {
    const { status, stdout, stderr } = await git(folder, ["--literal-pathspecs", ...args], { indexFile });
    if (status > 1) throw new Failure("refused", `git could not say what is staged: ${stderr.split("\n")[0]}`);
    return stdout.split("\0").filter(Boolean);
  };
  const changed = await ask("diff", "--cached", "--name-only", "-z", "--relative", "--no-renames", "--diff-filter=AMT");
  const sources = changed.filter((path) => mayHoldMarkers(path) && !isSecretPath(path));
  const found: StagedMarker[] = [];
  for (let start = 0; start < sources.length; start += PATHS_AT_A_TIME) {
    const paths = sources.slice(start, start + PATHS_AT_A_TIME);
    const grep = ["grep", "--cached", "--no-color", "--no-full-name", "-alzE", "-e", ID_IN_ANY_WIDTH];
    for (const file of await ask(...grep, "--", ...paths)) {
      const [blob = ""] = await ask("rev-parse", `:0:./${file}`);
      const markers = findMarkers(decodeText(await gitBlob(folder, blob.trim())));
      found.push(...markers.map(({ id, first }) => ({ file, line: first + 1, id })));
    }
  }
  return found;
}
