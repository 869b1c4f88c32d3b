import { INQUIRY_ITEMS, type Inquiry } from "../../core/protocol/evidence.ts";
import type { DebugRequest } from "../request.ts";
import { COMPILER_RULES } from "./compilers.ts";
import type { Facts } from "./facts.ts";
import { FILE_RULES } from "./files.ts";
import { GO_MODULE_RULES } from "./go-modules.ts";
import { IMPORTED_NAME_RULES } from "./imported-names.ts";
import { LOCKFILE_RULES } from "./lockfiles.ts";
import { MODULE_SYSTEM_RULES, PACKAGE_TYPE_RULES } from "./module-systems.ts";
import { NAME_RULES } from "./names.ts";
import { NETWORK_RULES } from "./network.ts";
import { NODE_PACKAGE_RULES } from "./node-packages.ts";
import { NOTHING_TO_ANALYSE_RULES } from "./nothing-to-analyse.ts";
import { PANIC_RULES } from "./panics.ts";
import { PROGRAM_RULES } from "./programs.ts";
import { PYTHON_MODULE_RULES } from "./python-modules.ts";
import type { Explanation, MatchGroups, Rule } from "./rule.ts";
import { SHELL_RULES } from "./shells.ts";
import { TAURI_RULES } from "./tauri.ts";

/** The first rule that the evidence confirms gives the answer, so the more specific come first. */
const RULES: readonly Rule[] = [
  ...NOTHING_TO_ANALYSE_RULES,
  ...NODE_PACKAGE_RULES,
  ...PYTHON_MODULE_RULES,
  ...GO_MODULE_RULES,
  ...PACKAGE_TYPE_RULES,
  ...IMPORTED_NAME_RULES,
  ...MODULE_SYSTEM_RULES,
  ...PANIC_RULES,
  ...COMPILER_RULES,
  ...NAME_RULES,
  ...LOCKFILE_RULES,
  ...TAURI_RULES,
  ...NETWORK_RULES,
  ...SHELL_RULES,
  ...PROGRAM_RULES,
  ...FILE_RULES,
];

/** These bound what a pattern can cost on hostile text. */
const MESSAGE_CHARS = 1_000;
const WHOLE_TEXT_CHARS = 16_000;
const WORD_CHARS = 200;

interface Match {
  rule: Rule;
  group: MatchGroups;
}

export function matchRules({ chain, text }: DebugRequest): Match[] {
  const messages = chain
    .toReversed()
    .map(({ type, message }) => [type, message].filter(Boolean).join(": ").slice(0, MESSAGE_CHARS));
  return RULES.flatMap((rule) => {
    const subjects = rule.matchesWholeText ? [text.slice(0, WHOLE_TEXT_CHARS)] : messages;
    const [match] = subjects
      .flatMap((subject) => rule.matches.map((pattern) => pattern.exec(subject)))
      .filter((each) => each !== null);
    return match ? { rule, group: (name) => match.groups?.[name] ?? "" } : [];
  });
}

/** What the matching rules ask, together, so that one trip to the relay serves them all. */
export function buildInquiry(matches: Match[]): Inquiry {
  const asked = matches.map(({ rule, group }) => rule.asks?.(group) ?? {});
  const all = (list: (inquiry: Inquiry) => string[] | undefined): string[] =>
    [...new Set(asked.flatMap((inquiry) => list(inquiry) ?? []))]
      .filter((item) => item !== "" && item.length <= WORD_CHARS)
      .slice(0, INQUIRY_ITEMS);
  return {
    files: all(({ files }) => files),
    names: all(({ names }) => names),
    imports: all(({ imports }) => imports),
    npmPackages: all(({ npmPackages }) => npmPackages),
    pythonModules: all(({ pythonModules }) => pythonModules),
    paths: all(({ paths }) => paths),
    quotedPaths: asked.some(({ quotedPaths }) => quotedPaths),
    programs: all(({ programs }) => programs),
    literals: all(({ literals }) => literals),
  };
}

/** The first explanation with a cause, or else the first fallback, or else the first that says what to check. */
export function applyRules(matches: Match[], facts: Facts): Explanation | undefined {
  const hints: Explanation[] = [];
  for (const { rule, group } of matches) {
    const found = rule.explain(group, facts);
    if (!found) continue;
    if ((found.cause && !found.isFallback) || rule.hasNothingToAnalyse) return found;
    hints.push(found);
  }
  return hints.find(({ isFallback }) => isFallback) ?? hints[0];
}
