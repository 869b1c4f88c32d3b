import { JSONC } from "../edits/formats.ts";
import { AGENTS_MD, type Client, sharedSkills } from "./client.ts";

export const cursor: Client = {
  id: "cursor",
  name: "Cursor",
  places: ({ home }) => [{ file: home(".cursor/mcp.json") }],
  format: JSONC,
  section: "mcpServers",
  fields: { type: "stdio" },
  skills: sharedSkills,
  instructions: AGENTS_MD,
};
