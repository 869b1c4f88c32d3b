import { matchLines } from "../../lines.ts";
import { type Frame, type FrameText, toFrame } from "../../thrown.ts";

/** A numbered line of a code frame, or the row of carets under one. */
export const EXCERPT = /^\s*(?:> +)?(?:(?<line>\d+) {0,2})?[|│](?<statement>.*)/;

// Every frame of a stack goes through these two, and named groups would double their cost.
const V8_FRAME = /^\s*at (?:async )?(.+?)(?: \{|,)?$/;
const PLACE = /^(.+?):(\d+)(?::(\d+))?$/;
const VITEST_FRAME = /^\s*❯ (?:(?<name>(?:(?:new|async|get|set) )?[^\s/]+) )?(?<place>\S.*:\d+:\d+)$/;
const NO_FILE = /^(?:<anonymous>|native(?::\d+:\d+)?|unknown|index \d+|unknown location)$|^eval at /;
/** Consoles show only a file's name, and CDNs have no `node_modules`, so libraries go by their well-known names. */
const SERVED_LIBRARY =
  /^(?:VM\d+|chunk-[A-Z\d]{8}\.js|(?:react|scheduler)[\w.-]*\.(?:development|production)[\w.]*|react-dom[\w-]*\.js|[\w-]+\.esm-b\w+\.js|(?:zone|vue|axios|installHook)\.js|core\.mjs|jquery[\w.-]*)$|\/(?:__cypress|@vite)\/|^https:\/\/(?:cdn\w*\.|unpkg\.com|esm\.sh|deno\.land|jsr\.io)/;
/** In React's component stacks an element has no place, and before React 17 each line began with "in". */
const COMPONENT = /^\s+(?:at [\w$.]+$|in [\w$.()]+(?: \((?:at (?<file>.+):(?<line>\d+)|created by .+)\))?$)/;
const ALIAS = / \[as [^\]]{1,100}\]$/;

export function isFrame(line = ""): boolean {
  return splitFrame(line) !== undefined;
}

export function parseFrame(line: string): Frame | undefined {
  const text = splitFrame(line);
  return text && toScriptFrame(text);
}

/** A frame of a script that may have been served to a browser. */
export function toScriptFrame(text: FrameText): Frame {
  const { file = "" } = text;
  if (file.includes("?")) return toScriptFrame({ ...text, file: file.replace(/\?.*/s, "") });
  return toFrame(text, SERVED_LIBRARY.test(file));
}

function splitFrame(line: string): FrameText | undefined {
  const component = COMPONENT.exec(line);
  if (component) return { ...component.groups };
  const call = V8_FRAME.exec(line)?.[1];
  if (call) return splitCall(call);
  const { name, place } = VITEST_FRAME.exec(line)?.groups ?? {};
  return place ? splitPlace(place, name) : undefined;
}

/** `name (place)`, or a place alone. Paths hold brackets too, so the first one opens the place. */
function splitCall(call: string): FrameText | undefined {
  const open = call.endsWith(")") ? call.indexOf(" (") : -1;
  if (open < 0) return splitPlace(call, undefined);
  return splitPlace(call.slice(open + 2, -1), call.slice(0, open).replace(ALIAS, ""));
}

function splitPlace(place: string, name: string | undefined): FrameText | undefined {
  if (NO_FILE.test(place)) return { name };
  const match = PLACE.exec(place);
  return match ? { file: match[1], line: match[2], column: match[3], name } : undefined;
}

/** The code that a report's code frame shows for one line. */
export function findStatement(lines: readonly string[], line: number | string | undefined): string | undefined {
  if (line === undefined) return undefined;
  return matchLines(lines, EXCERPT)
    .find((row) => row.line === String(line))
    ?.statement?.trim();
}
