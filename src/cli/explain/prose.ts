import { REDACTED } from "../../core/redaction/detector.ts";
import { shorten } from "../../core/text/printable.ts";
import { applyStyle, oneLine } from "../terminal.ts";
import type { ExplainedError, Explanation } from "./explanation.ts";

const VALUE_CHARS = 200;
const PLACES_SHOWN = 3;

export function formatExplanation({ errors, clipped, redacted }: Explanation): string {
  const masked = redacted.split(REDACTED).length - 1;
  return [
    ...errors.map((error, index) => describe(error, errors.length > 1 ? `${index + 1}. ` : "")),
    errors.length > 1 && `The first of these ${errors.length} errors is the primary one.`,
    masked > 0 && `${masked} ${masked === 1 ? "value is" : "values are"} redacted.`,
    clipped &&
      "The text is over 256 KB or 16,384 lines. All of it was read, and the parts that may explain its failure were kept.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

function describe(
  { headline, signature, weakness, language, test, locations, parts }: ExplainedError,
  number: string,
): string {
  const field = (name: string, value: string | undefined): string[] =>
    value ? [`  ${name.padEnd(11)}${shorten(oneLine(value), VALUE_CHARS)}`] : [];
  const section = (title: string, counted: boolean): string[] => {
    const lines = parts
      .filter((part) => part.counted === counted)
      .flatMap(({ name, value, why }) => [...field(name, value), applyStyle("dim", `${" ".repeat(13)}(${why})`)]);
    return lines.length > 0 ? ["", ` ${title}`, ...lines] : [];
  };
  const places = locations.slice(0, PLACES_SHOWN).map(({ file, line }) => `${file}:${line}`);

  return [
    applyStyle("bold", number + headline),
    ...field("signature", signature),
    ...(weakness ? [`  ${"weak".padEnd(11)}${oneLine(weakness)}`] : []),
    ...field("language", language),
    ...field("test", test),
    ...field("at", places.join(", ")),
    ...section("Counted", true),
    ...section("Left out", false),
  ].join("\n");
}
