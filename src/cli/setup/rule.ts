import { join } from "node:path";
import { linkTarget } from "../../client/private-file.ts";
import { unlessDefect } from "../../core/failure.ts";
import { type Root, within } from "../../relay/root.ts";
import type { Client } from "../clients/client.ts";
import { CLIENTS, isFound } from "../clients/index.ts";
import { withBlock, withoutBlock } from "../edits/block.ts";
import { addToFile, takeFromFile } from "../edits/edit-file.ts";
import { readTextFile } from "../edits/text-file.ts";
import { RULE } from "./guidance.ts";
import { attempt, done, eachInTurn, type Outcome } from "./outcome.ts";

const BLOCK = `<!-- dejabug:start -->\n${RULE}\n<!-- dejabug:end -->`;
const MARKED = /^<!-- dejabug:start -->$.*?^<!-- dejabug:end -->$/ms;
const ALL_NAMES = [...new Set(CLIENTS.flatMap(({ instructions }) => instructions?.reads ?? []))];

/** Appends the rule to the file that each client reads in this project. */
export async function addRule(root: Root, clients: Client[], dryRun?: boolean): Promise<Outcome[]> {
  const texts = await instructionsIn(root);
  const names = new Set(clients.flatMap((client) => fileFor(client, texts) ?? []));
  const affected = CLIENTS.filter((client) => clients.includes(client) || isFound(client));

  return eachInTurn([...names], (name) => {
    const path = join(root.path, name);
    return attempt({ what: "Rule", path }, async () => {
      const obstacle = texts.has(name) ? undefined : whatItWouldHide(name, affected, texts);
      if (obstacle) return { status: "skipped", note: obstacle };
      if (await leadsOutside(root, path)) return { status: "skipped", note: "It is a link that leaves the project." };
      const add = (text: string): string => (hasRule(text) ? text : withBlock(text, BLOCK));
      return done(await addToFile({ path, dryRun, isProse: true }, add), "added");
    });
  });
}

export async function removeRule(root: Root, dryRun?: boolean): Promise<Outcome[]> {
  const paths = [...(await instructionsIn(root)).keys()].map((name) => join(root.path, name));
  return eachInTurn(paths, (path) =>
    attempt({ what: "Rule", path }, async () =>
      (await leadsOutside(root, path))
        ? { status: "unchanged" }
        : done(await takeFromFile({ path, dryRun, isProse: true }, withoutRule), "removed"),
    ),
  );
}

/** A rule that the user pasted or reworded counts too. */
function hasRule(text: string): boolean {
  return MARKED.test(text) || (/dejabug/i.test(text) && text.includes("lookup_error"));
}

function withoutRule(text: string): string {
  const match = MARKED.exec(text);
  return match ? withoutRule(withoutBlock(text, match.index, match.index + match[0].length)) : text;
}

async function instructionsIn(root: Root): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const name of ALL_NAMES) {
    const file = await readTextFile(join(root.path, name)).catch(unlessDefect);
    if (file?.saved) texts.set(name, file.text);
  }
  return texts;
}

function fileFor({ instructions }: Client, texts: Map<string, string>): string | undefined {
  const name = instructions?.reads.find((each) => texts.has(each));
  if (!name) return instructions?.starts;
  // Claude Code and Gemini CLI follow this import, and would read the rule twice.
  const importsAgents =
    /^(?:CLAUDE|GEMINI)\.md$/.test(name) && /^@(?:\.\/)?AGENTS\.md\s*$/m.test(texts.get(name) ?? "");
  return importsAgents && texts.has("AGENTS.md") ? "AGENTS.md" : name;
}

function whatItWouldHide(started: string, clients: Client[], texts: Map<string, string>): string | undefined {
  for (const { name, instructions } of clients) {
    const readNow = instructions?.reads.find((each) => texts.has(each));
    const readThen = instructions?.reads.find((each) => texts.has(each) || each === started);
    if (readNow && readNow !== readThen) return `Starting it would stop ${name} reading ${readNow}.`;
  }
  return undefined;
}

/** A cloned repository must not choose which of the user's files we write to. */
async function leadsOutside(root: Root, path: string): Promise<boolean> {
  return within(root.path, await linkTarget(path)) === undefined;
}
