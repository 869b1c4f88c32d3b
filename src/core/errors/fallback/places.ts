import { detectLanguage } from "../paths/file-kinds.ts";
import { type Frame, toFrame } from "../thrown.ts";

/** The spellings that tools use: `:3:7`, `:3.7-10`, `(3,7)`, `:[3,7]`, `: line 3`, `, line 3`, ` on line 3`. */
const AFTER_NAME = String.raw`["']?(?<joint>:|:? ?[([]|(?:[:,]|:? (?:on|at))? ?[Ll]ine:? )(?<line>\d{1,7})(?:(?:[:.]|, ?|,? col(?:umn)? )(?<column>\d{1,5})(?:-[\d.]{1,12})?)?(?![\w.]\w)`;
const EXTENSION = String.raw`\.(?<extension>[A-Za-z]\w{0,9})`;
const BUILD_FILE = "(?<buildFile>[A-Z][a-z]{2,12}file|BUILD|makefile)";
const POSITION = new RegExp(`(?:${EXTENSION}|${BUILD_FILE})${AFTER_NAME}`, "g");

/** A script with no extension is recognised only at the start of a line, and with its folder. */
const LEADING_SCRIPT = /^(?<file>[\w.~-]{0,100}(?:\/[\w.-]{1,100}){0,20}\/[\w-]{1,100}):(?: line )?(?<line>\d{1,7}):/;
/** `line 3 of file a.f90`, and a file and its line with words between them. */
const LINE_NUMBER = /\b[Ll]ine:? (?<line>\d{1,7})\b/;
const FILE_NAME = /\.(?<extension>[A-Za-z]\w{0,9})(?=["'`:,)]|\.? |\.?$)/g;

/** What ends a host's name, as in `db.internal:5432`. */
const DOMAIN =
  /^(?:com|net|org|io|dev|app|ai|co|cloud|local|localhost|localdomain|internal|svc|lan|example|test|invalid)$/;
const DATA_EXTENSION =
  /^(?:json[c5]?|ya?ml|toml|xml|ini|cfg|conf|txt|md|tf|gradle|cmake|mk|proto|graphql|prisma|csv|properties)$/;
const MAX_PATH_LENGTH = 300;
const MAX_PLACES = 8;

const ROOT = /(?:^|[\s"'`(<[=:])(?=\/[^\s/]|[A-Za-z]:[\\/]|file:\/\/)/g;
/** If one of these stands between a leading `/` and the file's name, the two are not one path. */
const NOT_IN_A_PATH = /["'`<>|]|: |\.\w+ |, | (?:in|at|to|from|on) /;

interface Place {
  frame: Frame;
  /** Where the mention starts and ends in its line. */
  start: number;
  end: number;
}

/** Every place in a file that a line mentions. */
export function findPlaces(line: string): Place[] {
  if (!/\d/.test(line)) return [];
  const places = findJoinedPlaces(line);
  if (places.length > 0) return places;
  return [findLeadingScript(line) ?? findSplitPlace(line)].filter((place) => place !== undefined);
}

export function findFrames(line: string): Frame[] {
  return findPlaces(line).map(({ frame }) => frame);
}

function findJoinedPlaces(line: string): Place[] {
  const places: Place[] = [];
  let floor = 0;
  let tries = 0;
  for (const match of line.matchAll(POSITION)) {
    if (tries++ === MAX_PLACES) break;
    const { extension, buildFile, joint = "", ...position } = match.groups ?? {};
    const stem = readPathBefore(line, match.index, floor);
    const [start, end] = [match.index - stem.length, match.index + match[0].length];
    const isFile = extension
      ? stem !== "" && isFileName(stem, extension, joint, line.slice(0, start))
      : /(?:^|[\\/])$/.test(stem);
    if (!isFile) continue;
    places.push({ frame: toFrame({ file: stem + (buildFile ?? `.${extension}`), ...position }), start, end });
    floor = end;
  }
  return places;
}

/** An unknown extension needs some other sign that this is no `host.name:80` or `object.method(1)`. */
function isFileName(stem: string, extension: string, joint: string, before: string): boolean {
  const hasFolder = /[\\/]/.test(stem.replace(/^\w+:\/\//, ""));
  if (!hasFolder && (DOMAIN.test(extension) || /:\/\/|@/.test(stem))) return false;
  if (isKnown(extension) || hasFolder || /line/i.test(joint)) return true;
  return /^[a-z\d]+$/.test(extension) && /^(?:[\w-]+: ?)?$/.test(before);
}

function isKnown(extension: string): boolean {
  return detectLanguage(extension) !== undefined || DATA_EXTENSION.test(extension);
}

function findLeadingScript(line: string): Place | undefined {
  const match = LEADING_SCRIPT.exec(line);
  return match ? { frame: toFrame(match.groups ?? {}), start: 0, end: match[0].length } : undefined;
}

function findSplitPlace(line: string): Place | undefined {
  const position = LINE_NUMBER.exec(line)?.groups;
  if (!position) return undefined;
  let tries = 0;
  for (const match of line.matchAll(FILE_NAME)) {
    if (tries++ === MAX_PLACES) break;
    const stem = readPathBefore(line, match.index, 0);
    if (!stem || !(isKnown(match.groups?.extension ?? "") || /^[^:]*[\\/]/.test(stem))) continue;
    const frame = toFrame({ file: stem + match[0], ...position });
    return { frame, start: match.index - stem.length, end: match.index + match[0].length };
  }
  return undefined;
}

/** The path that ends at `end`. Only an absolute one can be known to hold spaces. */
function readPathBefore(line: string, end: number, floor: number): string {
  const text = line.slice(Math.max(floor, end - MAX_PATH_LENGTH), end);
  const root = [...text.matchAll(ROOT)].findLast(
    ({ 0: lead, index }) => lead !== ":" || /\w\w$/.test(text.slice(0, index)),
  );
  const absolute = root && text.slice(root.index + root[0].length);
  if (absolute && !NOT_IN_A_PATH.test(absolute)) return absolute;
  const word = text.split(/[\s"'`‘<>|=]/).at(-1) ?? "";
  // A bracket that never closes surrounds the path; one that closes is part of it, as in `app/(shop)/[id]`.
  const open = word.lastIndexOf("(");
  const path = open > word.lastIndexOf(")") ? word.slice(open + 1) : word;
  return path.replace(/^\[(?!.*\])|^\w*@(?=\w+:\/\/)|^[\w-]{2,}:(?!\/\/)/, "");
}
