import { toFrame } from "../../frame.ts";
import { matchLines, measureIndent } from "../../lines.ts";
import type { Frame } from "../../recognition.ts";

export const FRAME =
  /^\s*(?:\((?<app>\w+)(?: (?<version>[\w.+-]+))?\) )?(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.(?:exs?|h?eex|erl)|nofile|iex):(?<line>\d+)(?::\d+)?: (?<call>.+)/;

/** A dependency's paths are relative to its own root, so it can be recognised only by its name. */
const LIBRARY_APP =
  /^(?:elixir|mix|ex_unit|iex|eex|logger|stdlib|kernel|erts|phoenix(?:_(?:live_\w+|html|ecto|view|template|pubsub))?|plug(?:_cowboy|_crypto)?|ecto(?:_sql)?|db_connection|postgrex|myxql|bandit|thousand_island|jason|poison|oban|absinthe|req|finch|mint|tesla|httpoison|decimal|mox|ash)$/;
const LIBRARY_FILE = /\.erl$|^(?:nofile|iex)$|(?:^|\/)deps\//;
/** The version that `mix new` gives a project, and that most applications keep. */
const UNRELEASED = "0.1.0";
const FUNCTION = /\.(?<name>[a-z_]\w*[?!]?)(?:\/\d+$|\()/;

/** The first stack trace in the lines. One at another margin is that of a process that was waiting for this one. */
export function parseFrames(lines: readonly string[]): Frame[] {
  const all = lines.filter((line) => FRAME.test(line));
  const margin = measureIndent(all[0] ?? "");
  const atMargin = all.filter((line) => measureIndent(line) === margin);
  const entries = matchLines(atMargin, FRAME);
  const knowsProject = entries.some(({ version }) => version === UNRELEASED);
  return entries.map(({ app = "", version = UNRELEASED, file = "", line, call = "" }) => {
    const isLibrary = LIBRARY_APP.test(app) || LIBRARY_FILE.test(file) || (knowsProject && version !== UNRELEASED);
    return toFrame({ file, line, name: FUNCTION.exec(call)?.groups?.name }, isLibrary);
  });
}
