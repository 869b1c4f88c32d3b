import { join } from "node:path";
import { resolveLinks } from "../../client/private-file.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { type Root, relativeInside } from "../../relay/root.ts";
import type { Client } from "../clients/client.ts";
import { CLIENTS, isClientInstalled } from "../clients/index.ts";
import { appendBlock, removeBlock } from "../edits/block.ts";
import { addToFile, removeFromFile } from "../edits/edit-file.ts";
import { readUserFile } from "../edits/user-file.ts";
import { RULE } from "./guidance.ts";
import { mapInSequence, type SetupResult, toChangeResult, tryChange } from "./result.ts";

const BLOCK = `<!-- dejabug:start -->\n${RULE}\n<!-- dejabug:end -->`;
const MARKED = /^<!-- dejabug:start -->$.*?^<!-- dejabug:end -->$/ms;
const ALL_NAMES = [...new Set(CLIENTS.flatMap(({ instructions }) => instructions?.reads ?? []))];

/** Appends the rule to the file that each client reads in this project. */
export async function addRule(root: Root, clients: Client[], dryRun?: boolean): Promise<SetupResult[]> {
  const texts = await readInstructionFiles(root);
  const names = new Set(clients.flatMap((client) => chooseRuleFile(client, texts) ?? []));
  const affected = CLIENTS.filter((client) => clients.includes(client) || isClientInstalled(client));

  return mapInSequence([...names], (name) => {
    const path = join(root.path, name);
    return tryChange({ what: "Rule", path }, async () => {
      const obstacle = texts.has(name) ? undefined : describeShadowedFile(name, affected, texts);
      if (obstacle) return { status: "skipped", note: obstacle };
      if (await leadsOutside(root, path)) return { status: "skipped", note: "It is a link that leaves the project." };
      const add = (text: string): string => (hasRule(text) ? text : appendBlock(text, BLOCK));
      return toChangeResult(await addToFile({ path, dryRun, isProse: true }, add), "added");
    });
  });
}

export async function removeRule(root: Root, dryRun?: boolean): Promise<SetupResult[]> {
  const paths = [...(await readInstructionFiles(root)).keys()].map((name) => join(root.path, name));
  return mapInSequence(paths, (path) =>
    tryChange({ what: "Rule", path }, async () =>
      (await leadsOutside(root, path))
        ? { status: "unchanged" }
        : toChangeResult(await removeFromFile({ path, dryRun, isProse: true }, deleteRule), "removed"),
    ),
  );
}

/** A rule that the user pasted or reworded counts too. */
function hasRule(text: string): boolean {
  return MARKED.test(text) || (/dejabug/i.test(text) && text.includes("lookup_error"));
}

function deleteRule(text: string): string {
  const match = MARKED.exec(text);
  return match ? deleteRule(removeBlock(text, match.index, match.index + match[0].length)) : text;
}

async function readInstructionFiles(root: Root): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const name of ALL_NAMES) {
    const file = await readUserFile(join(root.path, name)).catch(ignoreFailure);
    if (file?.saved) texts.set(name, file.text);
  }
  return texts;
}

function chooseRuleFile({ instructions }: Client, texts: Map<string, string>): string | undefined {
  const name = instructions?.reads.find((each) => texts.has(each));
  if (!name) return instructions?.starts;
  // Claude Code and Gemini CLI follow this import, and would read the rule twice.
  const importsAgents =
    /^(?:CLAUDE|GEMINI)\.md$/.test(name) && /^@(?:\.\/)?AGENTS\.md\s*$/m.test(texts.get(name) ?? "");
  return importsAgents && texts.has("AGENTS.md") ? "AGENTS.md" : name;
}

function describeShadowedFile(started: string, clients: Client[], texts: Map<string, string>): string | undefined {
  for (const { name, instructions } of clients) {
    const readNow = instructions?.reads.find((each) => texts.has(each));
    const readThen = instructions?.reads.find((each) => texts.has(each) || each === started);
    if (readNow && readNow !== readThen) return `Starting it would stop ${name} reading ${readNow}.`;
  }
  return undefined;
}

/** A cloned repository must not choose which of the user's files we write to. */
async function leadsOutside(root: Root, path: string): Promise<boolean> {
  return relativeInside(root.path, await resolveLinks(path)) === undefined;
}
