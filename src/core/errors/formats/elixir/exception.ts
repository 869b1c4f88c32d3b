import { findLine, matchLines, measureIndent, skipBlanks } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { type Format, toFinding } from "../format.ts";

const FRAME =
  /^\s*(?:\((?<app>\w+)(?: (?<version>[\w.+-]+))?\) )?(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.(?:exs?|h?eex|erl)|nofile|iex):(?<line>\d+)(?::\d+)?: (?<call>.+)/;

/** A dependency's paths are relative to its own root, so it can be recognised only by its name. */
const LIBRARY_APP =
  /^(?:elixir|mix|ex_unit|iex|eex|logger|stdlib|kernel|erts|phoenix(?:_(?:live_\w+|html|ecto|view|template|pubsub))?|plug(?:_cowboy|_crypto)?|ecto(?:_sql)?|db_connection|postgrex|myxql|bandit|thousand_island|jason|poison|oban|absinthe|req|finch|mint|tesla|httpoison|decimal|mox|ash)$/;
const LIBRARY_FILE = /\.erl$|^(?:nofile|iex)$|(?:^|\/)deps\//;
/** The version that `mix new` gives a project, and that most applications keep. */
const UNRELEASED = "0.1.0";
const FUNCTION = /\.(?<name>[a-z_]\w*[?!]?)(?:\/\d+$|\()/;

export const BANNER = /^\s*\*\* \((?<type>[A-Z][\w.]*|exit|throw|stop)(?: from [^)]{1,60})?\)(?: (?<text>.*)|$)/;
const EXIT = /^(?:exit|EXIT|stop)$/;
const SOURCE_PLACE =
  /^(?:[a-z ]+ (?:on|in) )?(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.(?:exs?|h?eex)):(?<line>\d+)(?::(?<column>\d+))?: ?(?<message>.*)/;
const DIAGNOSIS = /^\s*error: /;
const ALREADY_REPORTED = /\(errors have been logged\)$/;
const END_OF_TERM = /^$|^\s*(?:\*\* |code:|stacktrace:)/;
const NEXT_REPORT = /^(?:\*\* |==|\[\w+\] )|^\s*warning: /;
const TRACE_INDENT = 4;
const MAX_MESSAGE_LINES = 40;

/** Anything raised, thrown or exited with, whether it ends a script, a Mix task or a GenServer. */
export const elixirException: Format = {
  opening: BANNER,
  read({ lines, at }) {
    // A long message has lines at the margin, so the report runs at least to its stack trace, if it has one.
    const isTrace = (line: string): boolean => measureIndent(line) >= TRACE_INDENT && FRAME.test(line);
    const next = findLine(lines, at + 1, [isTrace, NEXT_REPORT], at + MAX_MESSAGE_LINES);
    const last = isTrace(lines[next] ?? "") ? next : at;
    const end = findLine(lines, last + 1, (line) => line !== "" && measureIndent(line) === 0);
    const thrown = parseException(lines.slice(at, end));
    return { findings: ALREADY_REPORTED.test(thrown.message) ? [] : [toFinding("error", thrown)], end };
  },
};

/** An exit that wraps another process's exception is read as that exception, to match that process's own log. */
export function parseException(lines: readonly string[]): Thrown {
  const banners = lines.flatMap((line, at) => {
    const { type, text = "" } = BANNER.exec(line)?.groups ?? {};
    return type ? { type, text, at } : [];
  });
  const raised = banners.find(({ type }) => !EXIT.test(type));
  if (!raised) {
    return { type: "exit", message: banners.map(({ text }) => text).join(" ** "), frames: parseFrames(lines) };
  }
  const { type, text, at } = raised;
  const rest = lines.slice(at + 1);
  const { message, ...place } = SOURCE_PLACE.exec(text)?.groups ?? {};
  if (message === undefined) return { type, message: withTerm(text, rest), frames: parseFrames(rest) };
  const diagnosis = rest.find((line) => DIAGNOSIS.test(line))?.replace(DIAGNOSIS, "");
  // Before 1.16 this was one more syntax error.
  const kind = type === "MismatchedDelimiterError" ? "SyntaxError" : type;
  return { type: kind, message: message || (diagnosis ?? text), frames: [toFrame(place)] };
}

/** Since 1.19 the offending term has a paragraph of its own. */
function withTerm(text: string, rest: readonly string[]): string {
  if (text !== "" && !text.endsWith(":")) return text;
  const start = skipBlanks(rest, 0);
  const end = findLine(rest, start, [END_OF_TERM, FRAME]);
  return [text, ...rest.slice(start, end).map((line) => line.trim())].join(" ").trim();
}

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
