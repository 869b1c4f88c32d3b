import * as z from "zod";
import { applyEdit } from "../../client/jsonc-edit.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { shellWord } from "../../core/text/shell.ts";
import { type CommandLine, parseCommandLine } from "../../relay/grants/command-line.ts";
import { inClaudeFolder } from "../clients/claude-code.ts";
import { getSystemFolders } from "../clients/client.ts";
import { addToFile, readUserFile, removeFromFile } from "../edits/edit-file.ts";
import { JSONC, readAs } from "../edits/formats.ts";
import { buildLaunch, namesDejabug } from "./launch.ts";
import { type SetupResult, toChangeResult, tryChange } from "./result.ts";

/** A failure behind a pipe fires only the second, and learning needs to see the command pass. */
export const HOOK_EVENTS = ["PostToolUseFailure", "PostToolUse"] as const;

const Groups = z.array(z.object({ hooks: z.array(z.object({ command: z.string().optional() })).default([]) }));
const Settings = z.object({
  hooks: z.object({ PostToolUseFailure: Groups.optional(), PostToolUse: Groups.optional() }).optional(),
});

interface FoundHook {
  event: string;
  line: CommandLine;
  command: string;
  path: (string | number)[];
  /** Nothing else shares its matcher. */
  isAlone: boolean;
}

export function userSettingsPath(): string {
  return inClaudeFolder(getSystemFolders(), "settings.json");
}

export function addHook(dryRun?: boolean): Promise<SetupResult> {
  const path = userSettingsPath();
  return tryChange({ what: "Hook", path, paste: upsertHooks("").trim() }, async () => {
    const wasThere = findOurHooks((await readUserFile(path)).text).length > 0;
    const edited = await addToFile({ path, dryRun }, upsertHooks, (text) =>
      HOOK_EVENTS.flatMap((event) => JSONC.emptyContainers(text, ["hooks", event])),
    );
    return toChangeResult(edited, wasThere ? "updated" : "added");
  });
}

export function removeHook(dryRun?: boolean): Promise<SetupResult> {
  const path = userSettingsPath();
  const take = (text: string): string => (/ hook\b/.test(text) ? deleteHooks(text) : text);
  return tryChange({ what: "Hook", path }, async () =>
    toChangeResult(await removeFromFile({ path, dryRun }, take), "removed"),
  );
}

export function findOurHooks(text: string): FoundHook[] {
  const { hooks: events } = readAs(JSONC, Settings, text);
  return HOOK_EVENTS.flatMap((event) =>
    (events?.[event] ?? []).flatMap(({ hooks }, group) =>
      hooks.flatMap(({ command = "" }, index) => {
        const line = parseIfOurs(command);
        const path = ["hooks", event, group, "hooks", index];
        return line ? [{ event, line, command, path, isAlone: hooks.length === 1 }] : [];
      }),
    ),
  );
}

function upsertHooks(text: string): string {
  return HOOK_EVENTS.reduce((current, event) => {
    const found = findOurHooks(current).find((hook) => hook.event === event);
    const command = hookCommand(found?.line.env);
    if (found && (found.command === command || isCustomised(found))) return current;
    if (found) return applyEdit(current, [[...found.path, "command"], command]);
    const group = { matcher: "Bash|PowerShell", hooks: [{ type: "command", command, timeout: 20 }] };
    return applyEdit(current, [["hooks", event, -1], group]);
  }, text);
}

function deleteHooks(text: string): string {
  const last = findOurHooks(text).findLast((hook) => !isCustomised(hook));
  return last ? deleteHooks(applyEdit(text, [last.isAlone ? last.path.slice(0, -2) : last.path, undefined])) : text;
}

/** The user has wrapped our hook in a command of their own, which we must not change. */
function isCustomised({ line }: FoundHook): boolean {
  return line.needsShell || line.argv.at(-1) !== "hook";
}

/** For a POSIX shell. On Windows that is Git Bash, which takes forward slashes. */
function hookCommand(usersEnv: Record<string, string> = {}): string {
  const { command, args, env } = buildLaunch("hook");
  const word = (text: string): string => shellWord(process.platform === "win32" ? text.replaceAll("\\", "/") : text);
  const settings = Object.entries({ ...usersEnv, ...env }).map(([name, value]) => `${name}=${word(value)}`);
  return [...settings, ...[command, ...args].map(word)].join(" ");
}

function parseIfOurs(command: string): CommandLine | undefined {
  try {
    const line = parseCommandLine(command);
    const isOurs = line.argv.some((word, at) => line.argv[at + 1] === "hook" && namesDejabug(word));
    return isOurs ? line : undefined;
  } catch (error) {
    return ignoreFailure(error);
  }
}
