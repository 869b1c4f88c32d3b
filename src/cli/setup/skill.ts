import { join } from "node:path";
import type { Client } from "../clients/client.ts";
import { foldersOf } from "../clients/folders.ts";
import { addToFile, takeFromFile } from "../edits/edit-file.ts";
import { readTextFile } from "../edits/text-file.ts";
import { SKILL, SKILL_MARK } from "./guidance.ts";
import { attempt, done, eachInTurn, type Outcome } from "./outcome.ts";

export function skillFiles(clients: Client[]): string[] {
  return [...new Set(clients.flatMap(({ skills }) => (skills ? join(skills(foldersOf()), "dejabug/SKILL.md") : [])))];
}

export function addSkills(clients: Client[], dryRun?: boolean): Promise<Outcome[]> {
  return eachInTurn(skillFiles(clients), (path) =>
    attempt({ what: "Skill", path }, async () => {
      const { text, saved } = await readTextFile(path);
      if (saved && !text.includes(SKILL_MARK)) return { status: "skipped", note: "That skill is your own, and stays." };
      return done(await addToFile({ path, dryRun, isProse: true }, () => SKILL), saved ? "updated" : "added");
    }),
  );
}

export function removeSkills(paths: string[], dryRun?: boolean): Promise<Outcome[]> {
  const take = (text: string): string => (text.includes(SKILL_MARK) ? "" : text);
  return eachInTurn(paths, (path) =>
    attempt({ what: "Skill", path }, async () =>
      done(await takeFromFile({ path, dryRun, isProse: true }, take), "removed"),
    ),
  );
}
