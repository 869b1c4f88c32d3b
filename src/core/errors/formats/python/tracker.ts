import { measureIndent, skipLines } from "../../lines.ts";
import { type Frame, namesErrorType, type Thrown, toFrame, toThrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { EXCEPTION } from "./traceback.ts";

/** The ways in which error trackers write a frame, for any language. */
const LAYOUTS: readonly { pattern: RegExp; isNewestFirst: (file: string) => boolean }[] = [
  {
    pattern: /^\s*File "(?<file>[^"]+)", line (?<line>\d+)(?:, col (?<column>\d+))?,? in (?<name>.+)$/,
    isNewestFirst: (file) => !file.endsWith(".py"),
  },
  {
    pattern: /^\s*"(?<name>[^"]+)" in "(?<file>[^"]+)" at line (?<line>\d+)(?::(?<column>\d+))?$/,
    isNewestFirst: (file) => !file.endsWith(".py"),
  },
  {
    pattern: /^\s*(?<file>\S+\.\w+) in (?<name>\S+) at line (?<line>\d+)(?::(?<column>\d+))?(?: ?In App)?$/,
    isNewestFirst: () => true,
  },
];
/** What stands between an error and its frames. */
const FILLER = /^\W*(?:Stack ?trace|\d+ additional frame\(s\) were not displayed|In App)?\W*$/i;
/** A tracker cuts `site-packages` off a path, so libraries go by their well-known names. */
const LIBRARY =
  /^(?:django|rest_framework|flask|werkzeug|fastapi|starlette|uvicorn|gunicorn|asgiref|celery|kombu|sqlalchemy|psycopg2?|pydantic|requests|urllib3?|httpx|httpcore|aiohttp|anyio|asyncio|concurrent|botocore|redis|jinja2|pandas|numpy|json|sentry_sdk)\/|^(?:contextlib|threading|functools|socket|ssl)\.py$/;
const MAX_GAP = 6;

/** An error copied from Sentry or the like, which put the exception above its frames, and a cause above its effect. */
export const tracker: Format = {
  opening: /^\s*(?:File "[^"]+", line \d|"[^"]+" in "[^"]+" at line \d|\S+ in \S+ at line \d)/,
  read({ lines, at, floor }) {
    const top = Math.max(floor, at - MAX_GAP);
    const heading = lines.slice(top, at).findLastIndex((line) => !FILLER.test(line));
    let link = heading < 0 ? undefined : readLink(lines, top + heading);
    if (!link) return undefined;
    const causes: Thrown[] = [];
    for (let next = readLink(lines, link.end); next; next = readLink(lines, link.end)) {
      causes.push(link.thrown);
      link = next;
    }
    return toReading("error", [link.thrown, ...causes.reverse()], link.end);
  },
};

function readLink(lines: readonly string[], at: number): { thrown: Thrown; end: number } | undefined {
  const heading = (lines[at] ?? "").replace(/^[#*\s]+|\*\*$/g, "");
  const isException = namesErrorType(heading) || /^(?:\w+\.)*[A-Z][a-z]+[A-Z]\w*: /.test(heading);
  if (!isException) return undefined;
  const first = skipLines(lines, at + 1, FILLER, at + MAX_GAP);
  const layout = LAYOUTS.find(({ pattern }) => pattern.test(lines[first] ?? ""));
  if (!layout) return undefined;
  const margin = measureIndent(lines[first] ?? "");
  const end = skipLines(lines, first, [layout.pattern, FILLER, (line) => measureIndent(line) > margin]);
  // Python's own traceback has its exception straight under its last frame.
  if (!FILLER.test(lines[end - 1] ?? "") && EXCEPTION.test(lines[end] ?? "")) return undefined;

  const frames = lines.slice(first, end).flatMap((line, offset): Frame[] => {
    const groups = layout.pattern.exec(line)?.groups;
    const next = lines[first + offset + 1] ?? "";
    const statement = measureIndent(next) > margin && groups?.file?.endsWith(".py") ? next : undefined;
    return groups ? [toFrame({ ...groups, statement }, LIBRARY.test(groups.file ?? ""))] : [];
  });
  const { type, message = "" } = EXCEPTION.exec(heading)?.groups ?? toThrown(heading);
  if (!layout.isNewestFirst(frames[0]?.file ?? "")) frames.reverse();
  return { thrown: { type, message, frames }, end };
}
