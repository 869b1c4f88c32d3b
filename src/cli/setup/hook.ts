import * as z from "zod";
import { applyEdit } from "../../client/jsonc-edit.ts";
import { unlessDefect } from "../../core/failure.ts";
import { shellWord } from "../../core/text/shell.ts";
import { type CommandLine, parseCommandLine } from "../../relay/grants/command-line.ts";
import { inClaudeFolder } from "../clients/claude-code.ts";
import { foldersOf } from "../clients/folders.ts";
import { addToFile, takeFromFile } from "../edits/edit-file.ts";
import { JSONC, readAs } from "../edits/formats.ts";
import { readTextFile } from "../edits/text-file.ts";
import { namesDejabug, ourLaunch } from "./launch.ts";
import { attempt, done, type Outcome } from "./outcome.ts";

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
  return inClaudeFolder(foldersOf(), "settings.json");
}

export function addHook(dryRun?: boolean): Promise<Outcome> {
  const path = userSettingsPath();
  return attempt({ what: "Hook", path, paste: withHooks("").trim() }, async () => {
    const wasThere = ourHooksIn((await readTextFile(path)).text).length > 0;
    const edited = await addToFile({ path, dryRun }, withHooks, (text) =>
      HOOK_EVENTS.flatMap((event) => JSONC.emptyContainers(text, ["hooks", event])),
    );
    return done(edited, wasThere ? "updated" : "added");
  });
}

export function removeHook(dryRun?: boolean): Promise<Outcome> {
  const path = userSettingsPath();
  const take = (text: string): string => (/ hook\b/.test(text) ? withoutHooks(text) : text);
  return attempt({ what: "Hook", path }, async () => done(await takeFromFile({ path, dryRun }, take), "removed"));
}

export function ourHooksIn(text: string): FoundHook[] {
  const { hooks: events } = readAs(JSONC, Settings, text);
  return HOOK_EVENTS.flatMap((event) =>
    (events?.[event] ?? []).flatMap(({ hooks }, group) =>
      hooks.flatMap(({ command = "" }, index) => {
        const line = ifOurs(command);
        const path = ["hooks", event, group, "hooks", index];
        return line ? [{ event, line, command, path, isAlone: hooks.length === 1 }] : [];
      }),
    ),
  );
}

function withHooks(text: string): string {
  return HOOK_EVENTS.reduce((current, event) => {
    const found = ourHooksIn(current).find((hook) => hook.event === event);
    const command = hookCommand(found?.line.env);
    if (found && (found.command === command || isReworked(found))) return current;
    if (found) return applyEdit(current, [[...found.path, "command"], command]);
    const group = { matcher: "Bash|PowerShell", hooks: [{ type: "command", command, timeout: 20 }] };
    return applyEdit(current, [["hooks", event, -1], group]);
  }, text);
}

function withoutHooks(text: string): string {
  const last = ourHooksIn(text).findLast((hook) => !isReworked(hook));
  return last ? withoutHooks(applyEdit(text, [last.isAlone ? last.path.slice(0, -2) : last.path, undefined])) : text;
}

/** The user has wrapped our hook in a command of their own, which we must not change. */
function isReworked({ line }: FoundHook): boolean {
  return line.needsShell || line.argv.at(-1) !== "hook";
}

/** For a POSIX shell. On Windows that is Git Bash, which takes forward slashes. */
function hookCommand(usersEnv: Record<string, string> = {}): string {
  const { command, args, env } = ourLaunch("hook");
  const word = (text: string): string => shellWord(process.platform === "win32" ? text.replaceAll("\\", "/") : text);
  const settings = Object.entries({ ...usersEnv, ...env }).map(([name, value]) => `${name}=${word(value)}`);
  return [...settings, ...[command, ...args].map(word)].join(" ");
}

function ifOurs(command: string): CommandLine | undefined {
  try {
    const line = parseCommandLine(command);
    const isOurs = line.argv.some((word, at) => line.argv[at + 1] === "hook" && namesDejabug(word));
    return isOurs ? line : undefined;
  } catch (error) {
    return unlessDefect(error);
  }
}
