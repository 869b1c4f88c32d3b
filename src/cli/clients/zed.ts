import { JSONC } from "../edits/formats.ts";
import { type Client, sharedSkills } from "./client.ts";

export const zed: Client = {
  id: "zed",
  name: "Zed",
  places({ platform, home, dotConfig }) {
    if (platform === "darwin") return [{ file: home(".config/zed/settings.json") }];
    return [{ file: dotConfig(platform === "win32" ? "Zed" : "zed", "settings.json") }];
  },
  format: JSONC,
  section: "context_servers",
  skills: sharedSkills,
  instructions: {
    reads: [
      ".rules",
      ".cursorrules",
      ".windsurfrules",
      ".clinerules",
      ".github/copilot-instructions.md",
      "AGENT.md",
      "AGENTS.md",
      "CLAUDE.md",
      "GEMINI.md",
    ],
    starts: "AGENTS.md",
  },
};
