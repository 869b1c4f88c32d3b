import { join, relative } from "node:path";
import { readConfig } from "../../client/config.ts";
import { ignoreFailure } from "../../core/failure.ts";
import type { Root } from "../../relay/root.ts";
import { claudeCode } from "../clients/claude-code.ts";
import { isClientInstalled, selectClients } from "../clients/index.ts";
import { readUserFile } from "../edits/user-file.ts";
import { findOurHooks, HOOK_EVENTS, userSettingsPath } from "../setup/hook.ts";
import { isChange, type SetupResult, shortPath } from "../setup/result.ts";
import { addRule } from "../setup/rule.ts";
import { asFault, type Finding, fault, ok, suggestCommand, warning } from "./finding.ts";
import { findProgramProblem } from "./program.ts";

// Checks of the hook and the rule, which prompt an agent to use Dejabug. Both are optional.

export async function checkHook(root: Root | undefined): Promise<Finding[]> {
  if (!isClientInstalled(claudeCode)) return [];
  const own = root ? ["settings.json", "settings.local.json"].map((name) => join(root.path, ".claude", name)) : [];
  const checks = [userSettingsPath(), ...own].map((path) =>
    checkSettings(path).catch(asFault("Hook", "Mend the file.", `${shortPath(path)}: `)),
  );
  const findings = (await Promise.all(checks)).flat();
  return findings.length > 0
    ? findings
    : [warning("Hook", "Claude Code does not have it.", suggestCommand("setup --hook"))];
}

async function checkSettings(path: string): Promise<Finding[]> {
  const hooks = findOurHooks((await readUserFile(path)).text);
  if (hooks.length === 0) return [];
  const where = `The one in ${shortPath(path)}`;
  const remedy =
    path === userSettingsPath()
      ? suggestCommand("setup --hook")
      : `Take it out of that file. ${suggestCommand("setup --hook")}`;

  const findings: Finding[] = [];
  const [level, trouble] =
    hooks.map(({ line }) => (line.needsShell ? undefined : findProgramProblem(line.argv, "hook"))).find(Boolean) ?? [];
  if (level) findings.push({ level, subject: "Hook", message: `${where} ${trouble}.`, remedy });
  const missed = HOOK_EVENTS.find((event) => !hooks.some((hook) => hook.event === event));
  if (missed) findings.push(warning("Hook", `${where} does not run on ${missed}.`, remedy));
  if (!(await readConfig().catch(ignoreFailure))?.api_key)
    findings.push(fault("Hook", `${where} stays silent without a stored key.`, suggestCommand("login")));
  return findings.length > 0 ? findings : [ok("Hook", shortPath(path))];
}

export async function checkRule(root: Root | undefined): Promise<Finding[]> {
  if (!root) return [];
  const plan = await addRule(root, selectClients({}), true);
  const names = (outcomes: SetupResult[]): string => outcomes.map(({ path }) => relative(root.path, path)).join(", ");
  const [present, absent] = [names(plan.filter(({ status }) => status === "unchanged")), names(plan.filter(isChange))];
  if (absent) return [warning("Rule", `It is not in this project's ${absent}.`, suggestCommand("setup --rules"))];
  return present ? [ok("Rule", present)] : [];
}
