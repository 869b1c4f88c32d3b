import { TOML } from "../edits/formats.ts";
import { type Client, sharedSkills } from "./client.ts";

export const codex: Client = {
  id: "codex",
  name: "Codex",
  places: ({ named, home }) => [{ file: named("CODEX_HOME")?.("config.toml") ?? home(".codex/config.toml") }],
  format: TOML,
  section: "mcp_servers",
  skills: sharedSkills,
  instructions: { reads: ["AGENTS.override.md", "AGENTS.md"], starts: "AGENTS.md" },
};
