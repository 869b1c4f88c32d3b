import { homedir } from "node:os";
import { join } from "node:path";

export const DEFAULT_PORT = 8790;
export const DEFAULT_CONFIG_PATH = join(homedir(), ".dejabug", "config.json");
export const DEFAULT_DATA_DIR = join(homedir(), ".dejabug", "gateway");
