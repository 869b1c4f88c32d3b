import type { IncomingHttpHeaders } from "node:http";
import { sep } from "node:path";
import { SIGNAL_CHARS, type Signal } from "../../core/protocol/capture.ts";
import { redact } from "../../core/redaction/redact.ts";
import { printable, shorten } from "../../core/text/printable.ts";
import type { Root } from "../root.ts";
import type { Upstream } from "./http/upstream.ts";
import { FrameMapper, formatFrame, type MappedFrame, ProjectFiles, parseFrame } from "./stacks/mapper.ts";
import type { ScriptCache } from "./stacks/scripts.ts";
import { OWN_PATH, PATH_CHARS, type PageEvent, type Report } from "./wire.ts";

const ADDRESS = /\bhttps?:\/\/[^\s"'`<>()]+/g;
/** In the overlay's message, or on the line after it. */
const BUILD_PLACE = /(?:^|\[ ?)(?<file>(?:[A-Za-z]:)?[^\n:[]{1,500}\.\w+)(?::(?<line>\d{1,9}):\d+|$)/gm;

type FileLine = Pick<Signal, "file" | "line">;

/** Turns what a page reports into signals that read the same on any machine, port and reload. */
export class SignalWriter {
  readonly #root: Root;
  readonly #upstream: Upstream;
  readonly #scripts: ScriptCache;
  readonly #files: ProjectFiles;

  constructor(root: Root, upstream: Upstream, scripts: ScriptCache) {
    this.#root = root;
    this.#upstream = upstream;
    this.#scripts = scripts;
    this.#files = new ProjectFiles(root);
  }

  write({ events, isWebview }: Report, { host, "user-agent": agent = "" }: IncomingHttpHeaders): Promise<Signal[]> {
    const isOwn = (url: URL): boolean => url.host === host || this.#upstream.has(url);
    const mapper = new FrameMapper(this.#scripts, this.#files, isOwn);
    const source = detectSource(agent, isWebview);
    return Promise.all(
      events.map(async (event) => {
        const { text, file, line } = await (event.kind === "build" ? this.#build(event) : mapStack(event, mapper));
        return {
          source,
          kind: event.kind,
          level: event.level,
          text: shorten(redact(withPlainAddresses(text, isOwn)), SIGNAL_CHARS),
          from: shorten(redact(printable(event.path)), PATH_CHARS),
          ...(file && file.length <= PATH_CHARS && { file, ...(line && { line }) }),
        };
      }),
    );
  }

  async #build(event: PageEvent): Promise<FileLine & { text: string }> {
    const folders = [this.#root.path, this.#root.typedPath].map((folder) => `${folder.replaceAll(sep, "/")}/`);
    const said = printable(event.text);
    const text = folders.reduce((rest, folder) => rest.replaceAll(folder, ""), said);
    const places = [...said.matchAll(BUILD_PLACE)].map(({ groups }) => ({ ...groups }));
    const named = await Promise.all(places.map(({ file = "" }) => this.#files.find(file.trim())));
    // The overlay's own line has the whole path, and the message may spell it from Vite's root.
    const file = named.findLast((each) => each?.isOwn)?.path;
    // Of several errors in one message, the first is the one that is listed.
    const line = places.find((place) => place.line && file && isSameFile(file, place.file?.trim() ?? ""))?.line;
    return { text, file, line: line ? Number(line) : undefined };
  }
}

function isSameFile(path: string, spelling: string): boolean {
  return `/${path}`.endsWith(`/${spelling}`) || spelling.endsWith(`/${path}`);
}

function detectSource(agent: string, isWebview: boolean): Signal["source"] {
  if (/Dejabug\/|Lighthouse/.test(agent)) return "automation";
  return isWebview || /Electron\//.test(agent) ? "webview" : "browser";
}

async function mapStack(event: PageEvent, mapper: FrameMapper): Promise<FileLine & { text: string }> {
  const { text, caller = "", path } = event;
  const mapLine = (line: string): (string | Promise<MappedFrame>)[] => {
    const frame = parseFrame(line);
    if (!frame) return /^[^@\s]*@?\[native code\]$/.test(line) ? [] : [line];
    return frame.address.includes(OWN_PATH) ? [] : [mapper.map(frame, path)];
  };
  const mapLines = (lines: string): Promise<(MappedFrame | string)[]> =>
    Promise.all(printable(lines).split("\n").flatMap(mapLine));
  const firstOwn = (lines: (MappedFrame | string)[]): FileLine | undefined =>
    lines.flatMap((line) => (typeof line === "string" ? [] : (line.place ?? [])))[0];

  const lines = await mapLines(text);
  const mapped = lines.map((line) => (typeof line === "string" ? line : formatFrame(line))).join("\n");
  return { text: mapped, ...(firstOwn(lines) ?? firstOwn(await mapLines(caller))) };
}

/** The page's own addresses lose their port and Vite's stamps, which change from one run to the next. */
function withPlainAddresses(text: string, isOwn: (url: URL) => boolean): string {
  return text.replace(ADDRESS, (address) => {
    if (!URL.canParse(address) || !isOwn(new URL(address))) return address;
    return address.replace(/^https?:\/\/[^/?#]+/, "http://localhost").replace(/\?(?:t|v|import)\b[\w=&]*/, "");
  });
}
