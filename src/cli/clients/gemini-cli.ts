import { JSONC } from "../edits/formats.ts";
import { type Client, sharedSkills } from "./client.ts";

export const geminiCli: Client = {
  id: "gemini-cli",
  name: "Gemini CLI",
  places: ({ named, home }) => [{ file: (named("GEMINI_CLI_HOME") ?? home)(".gemini/settings.json") }],
  format: JSONC,
  section: "mcpServers",
  skills: sharedSkills,
  instructions: { reads: ["GEMINI.md"], starts: "GEMINI.md" },
};
