import { once } from "node:events";
import * as z from "zod";
import { codeOf, Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { explanationOf } from "../explain/explanation.ts";
import { proseOf } from "../explain/prose.ts";
import { inputLines, readInput } from "../input.ts";

const Request = z.object({ text: z.string(), root: z.string().nullish() });
const NO_INPUT = "There is no text to explain. Pipe it in, as in: npm test 2>&1 | dejabug explain";

export async function explain({
  root,
  json,
  jsonl,
}: {
  root?: string;
  json?: boolean;
  jsonl?: boolean;
}): Promise<void> {
  // A reader such as `head` may stop early, which is no fault.
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  if (jsonl) return explainEachLine(root);

  const text = process.stdin.isTTY ? "" : await readInput();
  if (text.trim() === "") throw new Failure("invalid_argument", NO_INPUT);
  const explanation = await explanationOf(text, root);
  console.log(json ? JSON.stringify(explanation, null, 2) : proseOf(explanation));
}

/** A bad line gets an error in its place, so that answers stay in step with their requests. */
async function explainEachLine(defaultRoot: string | undefined): Promise<void> {
  let number = 0;
  for await (const line of inputLines()) {
    number++;
    if (line.trim() === "") continue;
    const request = parseJson(Request, line);
    const answer = request ? await explanationOf(request.text, request.root || defaultRoot) : refuse(number);
    if (!process.stdout.write(`${JSON.stringify(answer)}\n`)) await once(process.stdout, "drain");
  }
}

function refuse(line: number): object {
  const message = `Line ${line} is not JSON of the form {"text": "…", "root"?: "…"}.`;
  console.error(message);
  process.exitCode = 1;
  return { error: { code: "invalid_argument", message } };
}
