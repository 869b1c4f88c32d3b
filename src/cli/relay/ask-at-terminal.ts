import { spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { speltOut } from "../../core/text/printable.ts";
import type { Answer, Question } from "../../relay/grants/questions.ts";
import { styled } from "../terminal.ts";

const TYPED_AHEAD_MS = 200;

export async function askAtTerminal(
  { root, command, choices }: Question,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  if (isInBackground()) return undefined;
  // The terminal keeps its own line editing, and Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const answers = lines[Symbol.asyncIterator]();
  try {
    // What was typed before the question was shown is no answer to it.
    let stale = 0;
    const count = (): number => stale++;
    lines.on("line", count);
    await sleep(TYPED_AHEAD_MS);
    lines.off("line", count);

    const prompt = `Allow it? ${choices.map((choice) => `(${choice[0]})${choice.slice(1)}`).join(", ")}: `;
    process.stdout.write(`\u0007\nAn agent asks to run this in ${speltOut(root.path)}:\n`);
    process.stdout.write(`  ${styled("bold", speltOut(command))}\n${prompt}`);
    for await (const line of answers) {
      if (stale-- > 0) continue;
      const word = line.trim().toLowerCase() || "no";
      const answer = choices.find((choice) => choice.startsWith(word));
      if (answer) return answer;
      process.stdout.write(prompt);
    }
    return undefined;
  } finally {
    lines.close();
  }
}

/** A background job that reads its terminal is stopped. */
function isInBackground(): boolean {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(process.pid)], { encoding: "utf8" });
  return Boolean(stdout) && !stdout.includes("+");
}
