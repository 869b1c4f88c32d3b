import { shorten } from "../text/printable.ts";
import type { Chain, Finding } from "./formats/format.ts";
import { detectLanguage } from "./paths/file-kinds.ts";
import type { Location, RecognisedError } from "./recognition.ts";
import { buildSignatureParts } from "./signature/parts.ts";
import { sign } from "./signature/sign.ts";
import { isOwn, type Thrown } from "./thrown.ts";

const MAX_HEADLINE_LENGTH = 300;
const MAX_MESSAGE_LENGTH = 4000;
export const MAX_CAUSES = 8;
export const MAX_FRAMES = 50;
const MAX_LOCATIONS = 10;

export type DescribedError = Omit<RecognisedError, "isFailure" | "excerpt">;

/** Turns what a format found into a signed error of bounded size. */
export function describeFinding(finding: Finding, weakness: string | undefined): DescribedError {
  const [reported, ...allCauses] = finding.chain;
  const error = limitSize(reported);
  const causes = allCauses.slice(-MAX_CAUSES).map(limitSize);
  const chain: Chain = [error, ...causes];
  const parts = buildSignatureParts({ ...finding, chain });
  const locations = listLocations(chain);
  return {
    type: error.type,
    message: error.message,
    frames: error.frames,
    signature: sign(parts, weakness !== undefined),
    weakness,
    headline: buildHeadline(chain),
    causes,
    testName: finding.testName,
    language: detectLanguage(locations[0]?.file ?? "") ?? finding.language,
    locations,
    parts,
  };
}

/** What a shortened text must preserve: the signature, and the test and location, which may not be part of it. */
export function buildIdentity({ signature, testName, locations: [place] }: DescribedError): string {
  return [signature, testName, place?.file, place?.line].join();
}

/** In a deep stack the project's own frames are the ones worth keeping. */
function limitSize({ type, message, frames }: Thrown): Thrown {
  const kept = frames.filter((frame, depth) => depth < MAX_FRAMES / 2 || isOwn(frame)).slice(0, MAX_FRAMES);
  return { type, message: shorten(message, MAX_MESSAGE_LENGTH), frames: kept };
}

function buildHeadline(chain: Chain): string {
  const { type, message } = chain.find((thrown) => thrown.message !== "") ?? chain[0];
  const [first = "", second = ""] = message.split(/\n+/, 2);
  // A message that is JSON opens with a bracket alone.
  const opening = /^[[{]$/.test(first) ? message.replace(/\s+/g, " ") : first;
  const text = first.endsWith(":") ? `${first} ${second.trim()}`.trim() : opening;
  return shorten([type, text].filter(Boolean).join(": ") || "(no message)", MAX_HEADLINE_LENGTH);
}

function listLocations(chain: Chain): Location[] {
  const locations = new Map<string, Location>();
  for (const { file, line, column, folder } of chain.toReversed().flatMap(({ frames }) => frames.filter(isOwn))) {
    const key = `${file}:${line}`;
    if (line && !locations.has(key))
      locations.set(key, { file, line, ...(column && { column }), ...(folder && { folder }) });
  }
  return [...locations.values()].slice(0, MAX_LOCATIONS);
}
