import { configPath, editConfig, readConfig } from "../../client/config.ts";
import { readStoredGrants, storeRunGrant } from "../../relay/grants/run-grant.ts";
import type { Root } from "../../relay/root.ts";
import { claudeCode } from "../clients/claude-code.ts";
import type { Client } from "../clients/client.ts";
import { addRule, addSkills } from "./guidance.ts";
import { addHook } from "./hook.ts";
import { type SetupResult, toChangeResult, tryChange } from "./result.ts";
import { findTestCommand } from "./test-command.ts";

export type OfferFlag = "rules" | "skill" | "hook" | "learn" | "grant";

/** Something that `setup` adds only after a yes. */
export interface Offer {
  flag: OfferFlag;
  summary: string;
  question: string;
  /** Why it is not available here. */
  obstacle?: string;
  add(dryRun?: boolean): Promise<SetupResult[]>;
}

const NO_PROJECT = "this folder is not a project";

export async function listOffers(clients: Client[], root: Root | undefined): Promise<Offer[]> {
  const withoutClaude = clients.includes(claudeCode) ? undefined : "Claude Code is not among the clients";
  const command = root && (await findTestCommand(root.path));
  return [
    {
      flag: "rules",
      summary: "a rule that tells this project's agents to use Dejabug",
      question: "Tell this project's agents to use Dejabug when a command fails?",
      obstacle: root ? undefined : NO_PROJECT,
      add: async (dryRun) => (root ? addRule(root, clients, dryRun) : []),
    },
    {
      flag: "skill",
      summary: "a skill that teaches the same in every project",
      question: "Add a skill that teaches the same in every project?",
      add: (dryRun) => addSkills(clients, dryRun),
    },
    {
      flag: "hook",
      summary: "a hook that looks up each command that fails in Claude Code",
      question: "Look up each command that fails in Claude Code? Its output is redacted, then sent to the gateway.",
      obstacle: withoutClaude,
      add: async (dryRun) => [await addHook(dryRun)],
    },
    {
      flag: "learn",
      summary: "learning, by which the hook stores failures and the diffs that fixed them",
      question: "Let the hook store failures, and the diffs that fixed them, in each project's memory?",
      obstacle: withoutClaude,
      add: async (dryRun) => [await switchOnLearning(dryRun)],
    },
    {
      flag: "grant",
      summary: `permission for your agents to run and debug \`${command}\` here`,
      question: `Let your agents run and debug \`${command}\` here, or a choice of its tests? They will see the values that it holds.`,
      obstacle: root ? (command ? undefined : "no test command was found") : NO_PROJECT,
      add: async (dryRun) => (root && command ? [await grant(root, command, dryRun)] : []),
    },
  ];
}

function switchOnLearning(dryRun?: boolean): Promise<SetupResult> {
  return tryChange({ what: "Learning", path: configPath() }, async () => {
    const changed = !(await readConfig()).learn;
    if (changed && !dryRun) await editConfig(() => [[["learn"], true]]);
    return toChangeResult({ changed }, "added");
  });
}

function grant(root: Root, command: string, dryRun?: boolean): Promise<SetupResult> {
  return tryChange({ what: "Run grant", path: configPath() }, async () => {
    const stored = dryRun ? readStoredGrants(await readConfig(), root) : undefined;
    const changed = dryRun ? !stored?.run?.includes(command) : await storeRunGrant(root, command);
    return { ...toChangeResult({ changed }, "added"), note: changed ? `\`${command}\` in ${root.path}` : undefined };
  });
}
