import { JSONC } from "../edits/formats.ts";
import type { Client } from "./client.ts";

const FILE = "Claude/claude_desktop_config.json";
/** Windows redirects a packaged app's %APPDATA% to here. */
const PACKAGED = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming";

export const claudeDesktop: Client = {
  id: "claude-desktop",
  name: "Claude Desktop",
  places({ platform, appData, named }) {
    const local = platform === "win32" ? named("LOCALAPPDATA") : undefined;
    return [{ file: appData(FILE) }, ...(local ? [{ file: local(PACKAGED, FILE) }] : [])];
  },
  format: JSONC,
  section: "mcpServers",
};
