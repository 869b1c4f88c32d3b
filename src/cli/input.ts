import { Failure } from "../core/failure.ts";
import { decodeText, utf16Order } from "../core/text/decode.ts";

const MAX_BYTES = 256 * 1024 * 1024;

/** By events, since iterating a stream loads code that the hook has no time for. */
export async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    process.stdin
      .on("end", resolve)
      .on("error", reject)
      .on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_BYTES) process.stdin.destroy(tooLarge("The input"));
        else chunks.push(chunk);
      });
  });
  return decodeText(Buffer.concat(chunks));
}

/** Lines as they arrive, in UTF-8 or UTF-16. Not readline, which also breaks at characters that JSON may hold. */
export async function* inputLines(): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let partial = "";
  for await (const chunk of process.stdin) {
    decoder ??= new TextDecoder(utf16Order(chunk) ?? "utf-8");
    const [first = "", ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [partial + first, ...rest];
    partial = lines.pop() ?? "";
    if (partial.length > MAX_BYTES) throw tooLarge("A line of the input");
    yield* lines;
  }
  yield partial;
}

function tooLarge(what: string): Failure {
  return new Failure("too_large", `${what} is larger than 256 MB. Pass the part that shows the error.`);
}
