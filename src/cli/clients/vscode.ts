import { JSONC } from "../edits/formats.ts";
import { AGENTS_MD, type Client, sharedSkills } from "./client.ts";

export const vscode: Client = {
  id: "vscode",
  name: "VS Code",
  places: ({ appData }) => [
    { file: appData("Code/User/mcp.json") },
    { file: appData("Code - Insiders/User/mcp.json") },
  ],
  format: JSONC,
  section: "servers",
  fields: { type: "stdio" },
  skills: sharedSkills,
  instructions: AGENTS_MD,
};
