import { JSONC } from "../edits/formats.ts";
import { AGENTS_MD, type Client, sharedSkills } from "./client.ts";

export const windsurf: Client = {
  id: "windsurf",
  name: "Windsurf",
  // Windsurf reads the second file since it was renamed Devin Desktop.
  places: ({ home, dotConfig }) => [
    { file: home(".codeium/windsurf/mcp_config.json") },
    { file: dotConfig("devin/mcp_config.json") },
  ],
  format: JSONC,
  section: "mcpServers",
  skills: sharedSkills,
  instructions: AGENTS_MD,
};
