import { spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import { escapeInvisible } from "../core/text/printable.ts";
import type { Answer, Question } from "../relay/grants/questions.ts";
import { discardTypedAhead } from "./setup/ask.ts";
import { applyStyle } from "./terminal.ts";

export async function askAtTerminal(
  { root, command, choices }: Question,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  if (process.stdin.readableEnded || isInBackground()) return undefined;
  await discardTypedAhead();
  // With `terminal: false`, the terminal does the line editing, and Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  try {
    const prompt = `Allow it? ${choices.map((choice) => `(${choice[0]})${choice.slice(1)}`).join(", ")}: `;
    process.stdout.write(`\u0007\nAn agent asks to run this in ${escapeInvisible(root.path)}:\n`);
    process.stdout.write(`  ${applyStyle("bold", escapeInvisible(command))}\n${prompt}`);
    for await (const line of lines) {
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
