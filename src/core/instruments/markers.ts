import { checksumOf, GO_IMPORT, goPackageOf, SEAL } from "./seal.ts";

/** The most that a formatter could make of one statement. */
const SPREAD = { lines: 300, chars: 30_000, closingLines: 3 };
const ONLY_CLOSES = /^\s*[)}][\s)};,]*$/;
const COMMENTED_OUT = /^[ \t]*(?:\/\/|#)/gm;

/** Lines `first` to `last`, counted from 0. */
export interface Marker {
  id: string;
  first: number;
  last: number;
  /** `edited` has our comment, on code that is no longer only what we wrote. */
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

/** Each with its own line end. */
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
    const seal = SEAL.exec(line);
    if (imported) markers.push({ id: imported, first: at, last: at, kind: "import" });
    else if (seal) markers.push(sealedAt(lines, at, seal, (markers.at(-1)?.last ?? -1) + 1));
  }
  return markers;
}

/** The fewest whole lines around a seal that have its checksum, starting no earlier than `floor`. */
function sealedAt(lines: string[], at: number, seal: RegExpExecArray, floor: number): Marker {
  const [comment, id = "", checksum] = seal;
  const edited: Marker = { id, first: at, last: at, kind: "edited" };
  if (seal.input.slice(seal.index + comment.length).trim() !== "") return edited;

  // A formatter may leave the comment inside the statement's last brackets.
  const endings = [""];
  for (const line of lines.slice(at + 1, at + 1 + SPREAD.closingLines)) {
    if (!ONLY_CLOSES.test(line)) break;
    endings.push(endings.at(-1) + line);
  }
  let code = "";
  for (let first = at; first >= Math.max(floor, at - SPREAD.lines); first--) {
    const line = first === at ? seal.input.slice(0, seal.index) : (lines[first] ?? "");
    code = line.replace(COMMENTED_OUT, "") + code;
    if (code.length > SPREAD.chars) break;
    if (!code.includes(`[${id}]`)) continue;
    const closing = endings.findIndex((ending) => checksumOf(code + ending) === checksum);
    if (closing < 0) continue;
    // Python's formatters put a long statement in brackets of its own.
    const isBracketed =
      comment.startsWith("#") && lines[first - 1]?.trim() === "(" && lines[at + closing + 1]?.trim() === ")";
    const extra = Number(isBracketed);
    return { id, first: first - extra, last: at + closing + extra, kind: "intact" };
  }
  return edited;
}

/** The text less every line that is provably ours, and how many statements those made. */
export function withoutMarkers(text: string): { text: string; removed: number } {
  const markers = findMarkers(text);
  if (markers.length === 0) return { text, removed: 0 };
  const lines = splitLines(text);
  const drop = ({ first, last }: Marker): unknown => lines.fill("", first, last + 1);
  const intact = markers.filter(({ kind }) => kind === "intact");
  intact.forEach(drop);

  // Code that has to stay still needs its import.
  const used = new Set(lines.join("").match(/\bdejabugDBG_\d+(?=\.)/g));
  markers.filter(({ kind, id }) => kind === "import" && !used.has(goPackageOf(id))).forEach(drop);
  const rest = lines.join("");
  return { text: text.endsWith("\n") ? rest : rest.replace(/\r?\n$/, ""), removed: intact.length };
}

/** What a marker says that it prints, for when the record of it is lost. */
export function labelOf(text: string, { id, first, last }: Marker): string {
  const code = splitLines(text)
    .slice(first, last + 1)
    .join("");
  const label = new RegExp(String.raw`\[${id}\] (.*?) =(?: %\+v\\n| \{:\?\})?["']`).exec(code)?.[1] ?? "";
  return label.replace(/\\(.)/g, "$1");
}

export function languageToInstrument(path: string): LanguageName | undefined {
  return EXTENSIONS.find(([, extension]) => extension.test(path))?.[0];
}

/** Source, or a copy of it. A marker that a document or a patch quotes is the user's own text. */
export function mayHoldMarkers(path: string): boolean {
  return languageToInstrument(path.replace(COPY_SUFFIX, "")) !== undefined;
}
