import { join } from "node:path";
import type { Client } from "../clients/client.ts";
import { getSystemFolders } from "../clients/folders.ts";
import { addToFile, removeFromFile } from "../edits/edit-file.ts";
import { readUserFile } from "../edits/user-file.ts";
import { SKILL, SKILL_MARK } from "./guidance.ts";
import { mapInSequence, type SetupResult, toChangeResult, tryChange } from "./result.ts";

export function skillFiles(clients: Client[]): string[] {
  return [
    ...new Set(clients.flatMap(({ skills }) => (skills ? join(skills(getSystemFolders()), "dejabug/SKILL.md") : []))),
  ];
}

export function addSkills(clients: Client[], dryRun?: boolean): Promise<SetupResult[]> {
  return mapInSequence(skillFiles(clients), (path) =>
    tryChange({ what: "Skill", path }, async () => {
      const { text, saved } = await readUserFile(path);
      if (saved && !text.includes(SKILL_MARK)) return { status: "skipped", note: "That skill is your own, and stays." };
      return toChangeResult(await addToFile({ path, dryRun, isProse: true }, () => SKILL), saved ? "updated" : "added");
    }),
  );
}

export function removeSkills(paths: string[], dryRun?: boolean): Promise<SetupResult[]> {
  const take = (text: string): string => (text.includes(SKILL_MARK) ? "" : text);
  return mapInSequence(paths, (path) =>
    tryChange({ what: "Skill", path }, async () =>
      toChangeResult(await removeFromFile({ path, dryRun, isProse: true }, take), "removed"),
    ),
  );
}
