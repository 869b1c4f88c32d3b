import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { Failure, getErrorCode, getErrorMessage } from "../core/failure.ts";
import { decodeText } from "../core/text/decode.ts";
import { configPath } from "./config-path.ts";
import { applyEdit, type Edit, parseJsonc } from "./jsonc-edit.ts";
import { replacePrivateFile, whileLocked } from "./private-file.ts";

const Login = z.object({ access_token: z.string(), refresh_token: z.string(), expires_at: z.number() });
export type Login = z.infer<typeof Login>;

const Grants = z.object({
  run: z.optional(z.array(z.string())),
  all: z.optional(z.boolean()),
  origins: z.optional(z.array(z.string())),
});
const Visual = z.object({
  autoCapture: z.optional(z.enum(["auto", "manual", "off"])),
  captureOnInvestigate: z.optional(z.boolean()),
});

/** The credentials in it are for `api_base`, and are sent nowhere else. */
const Config = z.object({
  api_base: z.optional(z.string()),
  /** A pasted key, or after a sign-in the one for the private workspace. */
  api_key: z.optional(z.string()),
  team_keys: z.optional(z.record(z.string(), z.string())),
  login: z.optional(Login),
  /** By folder. One that is not here is private, unless it is a worktree of one that is. */
  checkouts: z.optional(
    z.record(z.string(), z.object({ gateway: z.string(), workspace: z.string(), team_id: z.optional(z.string()) })),
  ),
  /** By team and private project: a digest of what `workspace use` last brought. */
  brought: z.optional(z.record(z.string(), z.string())),
  /** By folder: what agents may run and open there. Being listed at all lets `dejabug mcp` serve it from anywhere. */
  grants: z.optional(z.record(z.string(), Grants)),
  /** Whether the hook records failures and learns their fixes. */
  learn: z.optional(z.boolean()),
  /** When the browser takes screenshots. */
  visual: z.optional(Visual),
});
export type Config = z.infer<typeof Config>;

export { configPath };

export const FORGET_CREDENTIALS: Edit[] = ["login", "api_key", "team_keys"].map((name) => [[name], undefined]);

/** The user's own settings. People edit this file, so comments, a BOM and UTF-16 are all fine. */
export async function readConfig(path = configPath()): Promise<Config> {
  return parseConfig(readText(path), path);
}

/** Edits the file as it is now, with other commands kept out meanwhile. Comments and unknown settings stay. */
export async function editConfig(decide: (config: Config) => Edit[] | Promise<Edit[]>): Promise<Config> {
  const path = configPath();
  return whileLocked(path, async () => {
    const before = readText(path);
    const current = parseConfig(before, path);
    const edits = await decide(current);
    const after = [...addTeamIds(current), ...edits].reduce(applyEdit, before);
    const config = parseConfig(after, path);
    if (edits.length > 0) await replacePrivateFile(path, after);
    return config;
  });
}

/** A key begins with the digits of its workspace's id. */
export function readKeyWorkspaceId(key = ""): string | undefined {
  const digits = /^djb_([0-9a-f]{20})/.exec(key)?.[1];
  return digits && `ws_${digits}`;
}

/** For a binding that has only its team's name, the stored key says which team that is, until an edit drops the key. */
function addTeamIds({ api_base, checkouts = {}, team_keys = {} }: Config): Edit[] {
  return Object.entries(checkouts).flatMap(([folder, { gateway, workspace, team_id }]): Edit[] => {
    const isLacking = !team_id && gateway === api_base && Object.hasOwn(team_keys, workspace);
    return isLacking ? [[["checkouts", folder, "team_id"], readKeyWorkspaceId(team_keys[workspace])]] : [];
  });
}

function readText(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return "";
    throw new Failure("invalid_argument", `Cannot read ${path}: ${getErrorMessage(error)}`);
  }
}

function parseConfig(text: string, path: string): Config {
  const config = Config.safeParse(parseJsonc(text, path) ?? {}, { error: english().localeError });
  if (config.success) return config.data;
  const problems = config.error.issues.map((issue) => `${issue.path.join(".") || "the file"}: ${issue.message}`);
  throw new Failure("invalid_argument", `${path} has a wrong setting. ${problems.join("; ")}.`);
}

/** Replaces all stored credentials, which may be another gateway's or another user's. */
export async function storeCredential(origin: string, name: "login" | "api_key", value: Login | string): Promise<void> {
  const others = FORGET_CREDENTIALS.filter(([path]) => path[0] !== name);
  await editConfig(() => [[["api_base"], origin], ...others, [[name], value]]);
}
