import { CHECKSUM_COMMENT, computeChecksum, GO_IMPORT, nameGoImport } from "./seal.ts";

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
  const code = splitLines(text)
    .slice(first, last + 1)
    .join("");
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
