import { once } from "node:events";
import { open } from "node:fs/promises";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import * as z from "zod";
import { type Location, type RecognisedError, recognise } from "../../core/errors/recognise.ts";
import { isWeak } from "../../core/errors/signature/sign.ts";
import { Failure, getErrorCode } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { isAbsolutePath, relativeTo } from "../../core/projects/checkout.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import { shorten } from "../../core/text/printable.ts";
import { FileFinder } from "../../relay/files/file-finder.ts";
import { openRoot } from "../../relay/root.ts";
import { readJsonLines } from "../input/json-condenser.ts";
import { readLog } from "../input/text.ts";
import { applyStyle, type Format, oneLine } from "../terminal.ts";

type FileLine = Pick<Location, "file" | "line">;

type ExplainedError = Omit<RecognisedError, "locations" | "testName"> & {
  test: string | undefined;
  locations: FileLine[];
};

interface Explanation {
  signature: string;
  /** Present when that signature would not tell two bugs apart. */
  weak: true | undefined;
  redacted: string;
  clipped: boolean;
  locations: FileLine[];
  errors: ExplainedError[];
}

const finders = new Map<string, Promise<FileFinder | undefined>>();

const VALUE_CHARS = 200;
const PLACES_SHOWN = 3;

const Request = z.object({ text: z.string(), root: z.string().nullish() });
const NO_INPUT = "There is no text to explain. Pipe it in, as in: npm test 2>&1 | dejabug explain";

interface Options extends Format {
  root?: string;
  jsonl?: boolean;
}

export async function explain(file: string | undefined, { root, json, jsonl }: Options): Promise<void> {
  // A reader such as `head` may stop early, which is no fault.
  process.stdout.on("error", (error) => process.exit(getErrorCode(error) === "EPIPE" ? 0 : 1));
  const input = file ? await openFile(file) : process.stdin;
  if (jsonl) return explainEachLine(input, root);

  const text = !file && process.stdin.isTTY ? "" : await readLog(input);
  if (text.trim() === "") throw new Failure("invalid_argument", NO_INPUT);
  const explanation = await buildExplanation(text, root);
  console.log(json ? JSON.stringify(explanation, null, 2) : formatExplanation(explanation));
}

async function openFile(path: string): Promise<Readable> {
  const refuse = (reason: unknown): never => {
    throw new Failure("invalid_argument", `${path} cannot be read (${reason}).`);
  };
  const file = await open(path).catch((error: unknown) => refuse(getErrorCode(error)));
  return (await file.stat()).isDirectory() ? refuse("it is a folder") : file.createReadStream();
}

/** A bad line gets an error in its place, so that answers stay in step with their requests. */
async function explainEachLine(input: Readable, defaultRoot: string | undefined): Promise<void> {
  let number = 0;
  for await (const line of readJsonLines(input, "text")) {
    number++;
    if (line?.trim() === "") continue;
    const request = parseJson(Request, line ?? "");
    const answer = request ? await buildExplanation(request.text, request.root || defaultRoot) : rejectLine(number);
    if (!process.stdout.write(`${JSON.stringify(answer)}\n`)) await once(process.stdout, "drain");
  }
}

function rejectLine(line: number): object {
  const message = `Line ${line} is not JSON of the form {"text": "…", "root"?: "…"}.`;
  console.error(message);
  process.exitCode = 1;
  return { error: { code: "invalid_argument", message } };
}

/** The root only shortens paths. A signature never depends on it. */
async function buildExplanation(text: string, root: string | undefined): Promise<Explanation> {
  const { redacted, clipped, errors: recognised } = recognise(text);
  const errors: ExplainedError[] = [];
  for (const { testName, locations, ...error } of recognised) {
    const resolved = await Promise.all(locations.map((each) => resolveLocation(each, root)));
    errors.push({ ...error, test: testName, locations: resolved });
  }
  const { signature } = recognised[0];
  const weak = isWeak(signature) || undefined;
  return { signature, weak, redacted, clipped, locations: errors[0]?.locations ?? [], errors };
}

async function resolveLocation(location: Location, named: string | undefined): Promise<FileLine> {
  const { file, line } = location;
  if (!named) return { file, line };
  const root = isAbsolutePath(named) ? named : resolve(named);
  const inner = relativeTo({ root }, file);
  if (inner !== undefined) return { file: inner, line };
  const found = await (await getFinder(root))?.find(location).catch(() => undefined);
  return { file: found?.path ?? file, line };
}

/** A root may be a folder on some other machine, with no files here to search. */
function getFinder(root: string): Promise<FileFinder | undefined> {
  const create = async (): Promise<FileFinder> => new FileFinder(await openRoot(root));
  const finder = finders.get(root) ?? create().catch(() => undefined);
  finders.set(root, finder);
  return finder;
}

function formatExplanation({ errors, clipped, redacted }: Explanation): string {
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

function describe(error: ExplainedError, number: string): string {
  const { headline, signature, weakness, language, test, locations, parts } = error;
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
