import { JSONC } from "../edits/formats.ts";
import type { Client, SystemFolders } from "./client.ts";

export function inClaudeFolder({ named, home }: SystemFolders, ...parts: string[]): string {
  return named("CLAUDE_CONFIG_DIR")?.(...parts) ?? home(".claude", ...parts);
}

export const claudeCode: Client = {
  id: "claude-code",
  name: "Claude Code",
  places(folders) {
    const file = (folders.named("CLAUDE_CONFIG_DIR") ?? folders.home)(".claude.json");
    return [{ file, signs: [file, inClaudeFolder(folders)] }];
  },
  format: JSONC,
  section: "mcpServers",
  fields: { type: "stdio" },
  skills: (folders) => inClaudeFolder(folders, "skills"),
  instructions: { reads: ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"], starts: "CLAUDE.md" },
};
