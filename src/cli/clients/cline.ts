import { JSONC } from "../edits/formats.ts";
import { AGENTS_MD, type Client } from "./client.ts";

const FILE = "settings/cline_mcp_settings.json";
/** Where the VS Code extension kept its settings before it shared them with the CLI. */
const EXTENSION = "Code/User/globalStorage/saoudrizwan.claude-dev";

export const cline: Client = {
  id: "cline",
  name: "Cline",
  places: ({ home, appData }) => [
    { file: home(".cline/data", FILE), signs: [home(".cline/data")] },
    { file: appData(EXTENSION, FILE), signs: [appData(EXTENSION)] },
  ],
  format: JSONC,
  section: "mcpServers",
  skills: ({ home }) => home(".cline/skills"),
  instructions: AGENTS_MD,
};
