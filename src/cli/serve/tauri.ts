import { homedir } from "node:os";
import { isAbsolute, join, posix } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { decodeText } from "../../core/text/decode.ts";
import { readGranted } from "../../relay/files/read-grant.ts";
import type { Root } from "../../relay/root.ts";

/**
 * Only a reverse domain name. The repository chooses it and it becomes a folder, so a path or a name like `Code` is
 * refused.
 */
const IDENTIFIER = /^[A-Za-z\d][\w-]{0,62}(?:\.[\w-]{1,63}){1,8}$/;
const Identified = z.object({ identifier: z.string() });
const Config = z.union([
  Identified.transform(({ identifier }) => ({ identifier, version: 2 })),
  z.object({ tauri: z.object({ bundle: Identified }) }).transform(({ tauri }) => ({ ...tauri.bundle, version: 1 })),
]);

/** The variable that names each folder, and its default under the home folder. */
const WINDOWS_FOLDERS = { data: ["LOCALAPPDATA", "AppData/Local"], config: ["APPDATA", "AppData/Roaming"] } as const;
const XDG_FOLDERS = { data: ["XDG_DATA_HOME", ".local/share"], config: ["XDG_CONFIG_HOME", ".config"] } as const;

interface Tauri {
  /** Defaults for the command's environment. */
  env: Record<string, string>;
  /** Where tauri-plugin-log writes. Absent when the identifier is missing or unusable. */
  logFolder: string | undefined;
}

/** Undefined unless `cwd`, which is relative to the root, or the root itself is a Tauri app's. */
export async function findTauri(root: Root, cwd: string): Promise<Tauri | undefined> {
  for (const folder of new Set([posix.join(cwd, "src-tauri"), cwd, "src-tauri"])) {
    const file = await readGranted(root, posix.join(folder, "tauri.conf.json")).catch(() => undefined);
    if (!file) continue;
    const config = Config.safeParse(parse(decodeText(file.bytes))).data;
    const logFolder = config && IDENTIFIER.test(config.identifier) ? findLogFolder(config) : undefined;
    return { env: { RUST_BACKTRACE: "1", RUST_LOG: "info" }, logFolder };
  }
  return undefined;
}

/** As documented for `TargetKind::LogDir` in Tauri 2, and for `app_log_dir` in Tauri 1. */
function findLogFolder({ identifier, version }: z.infer<typeof Config>): string {
  if (process.platform === "darwin") return join(homedir(), "Library/Logs", identifier);
  const { config, data } = process.platform === "win32" ? WINDOWS_FOLDERS : XDG_FOLDERS;
  const [variable, underHome] = version === 1 ? config : data;
  const folder = process.env[variable] ?? "";
  return join(isAbsolute(folder) ? folder : join(homedir(), underHome), identifier, "logs");
}
