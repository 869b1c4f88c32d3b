import { digest } from "../digest.ts";

// A marker is a statement with a comment after it, and the comment holds a checksum of the statement. So the file
// alone proves which lines are ours.

const CHECKSUM_DIGITS = 8;
/** Characters that formatters add, drop or swap, which the checksum ignores. */
const LAYOUT = /[\s"'`\\,;(){}]/g;

export const CHECKSUM_COMMENT = new RegExp(
  String.raw`(?://|#) ?dejabug (DBG_\d{3,9}) ([0-9a-f]{${CHECKSUM_DIGITS}})\b`,
);

const GO_IMPORT = /^\s*(?:import\s+)?dejabug(DBG_\d{3,9})\s+"fmt"\s*$/;

/** How large one marker may become when a formatter rewraps it. */
const MAX_REFORMATTED = { lines: 300, chars: 30_000, closingLines: 3 };
const ONLY_CLOSES = /^\s*[)}][\s)};,]*$/;
const COMMENTED_OUT = /^[ \t]*(?:\/\/|#)/gm;

/** Lines `first` to `last`, counted from 0. */
export interface Marker {
  id: string;
  first: number;
  last: number;
  /** `edited` still has the marker's comment, but its code no longer matches the checksum. `import` is Go's. */
  kind: "intact" | "edited" | "import";
}

export type LanguageName = "javascript" | "python" | "go" | "rust";

const EXTENSIONS: [LanguageName, RegExp][] = [
  ["javascript", /\.(?:[cm]?[jt]s|[jt]sx)$/i],
  ["python", /\.pyw?$/i],
  ["go", /\.go$/],
  ["rust", /\.rs$/],
];
const COPY_SUFFIX = /(?:~|\.(?:bak|backup|old|orig|save|copy))$/i;

/** Each line keeps its line end. */
export function splitLines(text: string): string[] {
  return text.split(/(?<=\n)/);
}

export function findMarkers(text: string): Marker[] {
  if (!text.includes("DBG_")) return [];
  const lines = splitLines(text);
  const markers: Marker[] = [];
  for (const [at, line] of lines.entries()) {
    if (!line.includes("DBG_")) continue;
    const imported = GO_IMPORT.exec(line)?.[1];
    const match = CHECKSUM_COMMENT.exec(line);
    if (imported) markers.push({ id: imported, first: at, last: at, kind: "import" });
    else if (match) markers.push(findMarkerExtent(lines, at, match, (markers.at(-1)?.last ?? -1) + 1));
  }
  return markers;
}

/** The fewest whole lines around a marker's comment that match its checksum, starting no earlier than line `floor`. */
function findMarkerExtent(lines: string[], at: number, match: RegExpExecArray, floor: number): Marker {
  const [comment, id = "", checksum] = match;
  const edited: Marker = { id, first: at, last: at, kind: "edited" };
  if (match.input.slice(match.index + comment.length).trim() !== "") return edited;

  // A formatter may leave the comment inside the statement's last brackets.
  const endings = [""];
  for (const line of lines.slice(at + 1, at + 1 + MAX_REFORMATTED.closingLines)) {
    if (!ONLY_CLOSES.test(line)) break;
    endings.push(endings.at(-1) + line);
  }
  let code = "";
  for (let first = at; first >= Math.max(floor, at - MAX_REFORMATTED.lines); first--) {
    const line = first === at ? match.input.slice(0, match.index) : (lines[first] ?? "");
    code = line.replace(COMMENTED_OUT, "") + code;
    if (code.length > MAX_REFORMATTED.chars) break;
    if (!code.includes(`[${id}]`)) continue;
    const closing = endings.findIndex((ending) => computeChecksum(code + ending) === checksum);
    if (closing < 0) continue;
    // Python's formatters put a long statement in brackets of its own.
    const isBracketed =
      comment.startsWith("#") && lines[first - 1]?.trim() === "(" && lines[at + closing + 1]?.trim() === ")";
    const extra = Number(isBracketed);
    return { id, first: first - extra, last: at + closing + extra, kind: "intact" };
  }
  return edited;
}

/** Removes every intact marker from the text, and counts them. */
export function withoutMarkers(text: string): { text: string; removed: number } {
  const markers = findMarkers(text);
  if (markers.length === 0) return { text, removed: 0 };
  const lines = splitLines(text);
  const drop = ({ first, last }: Marker): unknown => lines.fill("", first, last + 1);
  const intact = markers.filter(({ kind }) => kind === "intact");
  intact.forEach(drop);

  // An edited marker stays in the file, so its import must stay too.
  const used = new Set(lines.join("").match(/\bdejabugDBG_\d+(?=\.)/g));
  markers.filter(({ kind, id }) => kind === "import" && !used.has(nameGoImport(id))).forEach(drop);
  const rest = lines.join("");
  return { text: text.endsWith("\n") ? rest : rest.replace(/\r?\n$/, ""), removed: intact.length };
}

/** The expression in a marker's log label, for when the registry has no entry for it. */
export function readMarkerLabel(text: string, { id, first, last }: Marker): string {
  const lines = splitLines(text);
  const code = lines.slice(first, last + 1).join("");
  const label = new RegExp(String.raw`\[${id}\] (.*?) =(?: %\+v\\n| \{:\?\})?["']`).exec(code)?.[1] ?? "";
  return label.replace(/\\(.)/g, "$1");
}

export function findInstrumentLanguage(path: string): LanguageName | undefined {
  return EXTENSIONS.find(([, extension]) => extension.test(path))?.[0];
}

/** Whether a file is source code or a backup of it. A marker that a document or a patch quotes is never removed. */
export function mayHoldMarkers(path: string): boolean {
  return findInstrumentLanguage(path.replace(COPY_SUFFIX, "")) !== undefined;
}

export function formatMarkerId(number: number): string {
  return `DBG_${String(number).padStart(3, "0")}`;
}

export function parseMarkerId(id: string): number {
  return Number(id.slice("DBG_".length));
}

export function addChecksumComment(code: string, id: string, commentStart: string): string {
  return `${code}${commentStart} dejabug ${id} ${computeChecksum(code)}`;
}

/** Ignores formatting. Bracket balance counts, so removing a marker never takes a user's bracket. */
function computeChecksum(code: string): string {
  const balance = (open: string, close: string): number => code.split(open).length - code.split(close).length;
  const substance = code.replace(LAYOUT, "").toLowerCase();
  return digest(`${balance("(", ")")} ${balance("{", "}")} ${substance}`).slice(0, CHECKSUM_DIGITS);
}

/** Each Go marker imports fmt under a name of its own, which no import or variable of the file's can clash with. */
export function nameGoImport(id: string): string {
  return `dejabug${id}`;
}

/** For text that is not a whole file, such as a diff. */
export function mentionsMarker(text: string): boolean {
  return CHECKSUM_COMMENT.test(text) || /\bdejabugDBG_\d/.test(text);
}
