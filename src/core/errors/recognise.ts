import { digest } from "../digest.ts";
import { redact } from "../redaction/redact.ts";
import { printable, shorten } from "../text/printable.ts";
import type { Recognition } from "./recognition.ts";

export type { Frame, Location, RecognisedError, Recognition, SignaturePart, Thrown } from "./recognition.ts";

const PLACE = /^\s+at (?:[^(\n]{1,200}\()?(?:file:\/\/)?(\/[^\n:]{1,400}):(\d+):\d+\)?$/gm;

export function recognise(text: string): Recognition {
  const redacted = redact(printable(text)).slice(0, 256 * 1024);
  const message = /^\w*Error\b.*/m.exec(redacted)?.[0] ?? redacted.trim().split("\n")[0] ?? "";
  const locations = [...redacted.matchAll(PLACE)].map(([, file = "", line]) => ({ file, line: Number(line) }));
  return {
    redacted,
    clipped: text.length > 256 * 1024,
    errors: [
      {
        signature: `v1:${digest(message).slice(0, 32)}`,
        headline: shorten(message, 300),
        type: undefined,
        message,
        causes: [],
        frames: [],
        testName: undefined,
        language: undefined,
        locations: locations.slice(0, 10),
        parts: [],
      },
    ],
  };
}
