import { once } from "node:events";
import { open } from "node:fs/promises";
import type { Readable } from "node:stream";
import * as z from "zod";
import { Failure, getErrorCode } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { buildExplanation } from "../explain/explanation.ts";
import { formatExplanation } from "../explain/prose.ts";
import { readJsonLines } from "../input/json-condenser.ts";
import { readLog } from "../input/text.ts";
import type { Format } from "../terminal.ts";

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
