import { appendFile } from "node:fs/promises";
import type { LookedUp } from "../../../client/memory.ts";
import { getErrorMessage } from "../../../core/failure.ts";
import { printable, shorten } from "../../../core/text/printable.ts";
import { describeMemory } from "../../memory-prose.ts";
import { oneLine } from "../../terminal.ts";

/** GitHub drops a step's whole summary past 1 MiB, and other programs write there too. */
const CHARS = { title: 300, memory: 10_000 };

interface ShownFailure {
  title: string;
  known: LookedUp;
}

/** Adds to the Markdown summary of a job on GitHub. Returns why it could not, if so. */
export async function appendSummary(path: string, failures: ShownFailure[], notes: string[]): Promise<string[]> {
  const blocks = ["### What Dejabug knows", ...failures.flatMap(formatFailure), ...notes.map(escapeMarkdown)];
  try {
    await appendFile(path, `\n${blocks.join("\n\n")}\n`);
    return [];
  } catch (error) {
    return [`The job's summary could not be written. ${getErrorMessage(error)}`];
  }
}

function formatFailure({ title, known: { history, url, ...known } }: ShownFailure): string[] {
  const links = [formatLink("The error's page", url), formatLink("The run", history?.url)].flat().join(" · ");
  return [
    fence(shorten(oneLine(title), CHARS.title)),
    history ? `**${escapeMarkdown(history.summary)}**` : "",
    fence(shorten(printable(describeMemory(known).join("\n")), CHARS.memory)),
    links,
  ].filter(Boolean);
}

/** With more backticks than the text has in a row, so that nothing in it ends the block. */
function fence(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const marks = "`".repeat(longest + 1);
  return `${marks}text\n${text}\n${marks}`;
}

function escapeMarkdown(text: string): string {
  return oneLine(text).replace(/[\\`*_[\]<>&#|~$@]/g, "\\$&");
}

function formatLink(label: string, url: string | undefined): string[] {
  const address = url && URL.parse(url);
  return address && /^https?:$/.test(address.protocol)
    ? [`[${label}](<${address.href.replace(/[\\<>]/g, encodeURIComponent)}>)`]
    : [];
}
