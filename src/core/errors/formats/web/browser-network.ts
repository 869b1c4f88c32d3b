import type { MessageRule } from "../../signature/message-rules.ts";
import { isOwn } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { toScriptFrame } from "../javascript/frames.ts";
import { readStack, SOURCE } from "./browser-console.ts";

const METHOD = "(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)";
const FIREFOX_REQUEST = new RegExp(
  String.raw`^(?:XHR ?)?(?<method>${METHOD})\s*(?<url>http\S+)\s*\[HTTP\/[\d.]+ (?<status>[45]\d\d) `,
);
const QUERY: MessageRule = { name: "query", pattern: /\?\S*?(?=:? )/g, becomes: "" };

/** A request that failed, in Chromium's console. */
export const failedRequest: Format = {
  keyword: /(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) http/,
  opening: new RegExp(
    String.raw`^\s*${SOURCE}(?<request>${METHOD} https?:\/\/\S+) (?:(?:net::ERR_ABORTED )?(?<status>[45]\d\d)(?: \([\w ]*\))?$|(?<failure>net::ERR_\w+))`,
  ),
  wording: [QUERY],
  read({ lines, at, groups }) {
    const { frames, end } = readStack(lines, at + 1);
    // The stack is there only if it was unfolded before copying, so its functions must not count.
    const places = [...(groups.file ? [toScriptFrame(groups)] : []), ...frames].filter(isOwn);
    const message = `${groups.request} failed with ${groups.failure ?? `status ${groups.status}`}`;
    return toReading("error", { message, frames: places.map((frame) => ({ ...frame, function: undefined })) }, end);
  },
};

/** A request that failed, in Firefox's console. Copying can spread it over three lines. */
export const firefoxRequest: Format = {
  opening: new RegExp(`^(?:XHR ?)?${METHOD}(?: ?http.*)?$`),
  wording: [QUERY],
  read({ lines, at }) {
    const match = FIREFOX_REQUEST.exec(lines.slice(at, at + 3).join("\n"));
    if (!match) return undefined;
    const { method, url, status } = match.groups ?? {};
    const message = `${method} ${url} failed with status ${status}`;
    return toReading("error", { message }, at + match[0].split("\n").length);
  },
};

export const cors: Format = {
  keyword: /CORS policy|Cross-Origin/,
  opening:
    /^(?:\S{1,200}:\d+ +)?(?:Access to \w+ at '(?<url>[^']+)'.{0,300} blocked by CORS policy: |Cross-Origin Request Blocked: .{0,80} resource at (?<geckoUrl>\S+?)\.? \(Reason: )(?<reason>.*)/,
  wording: [
    QUERY,
    {
      name: "missing header",
      pattern:
        /: (?:Response to preflight[^:]*: )?(?:No '([\w-]+)' header is present|CORS header .([\w-]+). missing).*/g,
      becomes: ": no $1$2",
    },
  ],
  read({ at, groups: { url, geckoUrl, reason } }) {
    return toReading("error", { message: `CORS blocked ${url ?? geckoUrl}: ${reason}` }, at + 1);
  },
};
