import { findLine } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { LEVEL, stripLevel, toDiagnostic } from "./build-output.ts";
import { THROWABLE_WORDING } from "./stack-trace.ts";

const GOAL = /Failed to execute goal (?:[\w.-]+:(?<plugin>[\w.-]+):\S+ \(\S+\) )?on project [^:]+: /.source;
/** These only point at what a compiler, a test or a child process has already printed. */
const WRAPPER =
  /^(?:Compilation failure|There (?:are|were) test failures|Command execution failed|You have \d+ Checks)|The forked VM terminated/;
const HELP_LINK = / ?-> \[Help \d+\]$/;
const DEPENDENCY = /^dependency: /;

export const mavenGoal: Format = {
  opening: new RegExp(
    `^${LEVEL}(?:${GOAL}|(?=Plugin \\S+ or one of its dependencies|No plugin found for prefix|Unknown lifecycle phase))(?<text>.*)`,
  ),
  wording: [
    ...THROWABLE_WORDING,
    { name: "the project's own version", pattern: /(resolve dependencies) for project \S+/g, becomes: "$1" },
    { name: "repositories and phases", pattern: /(?: in the current project| You must specify).*/g, becomes: "" },
  ],
  read({ lines, at, groups: { plugin, text = "" } }) {
    if (WRAPPER.test(text)) return undefined;
    const end = findLine(lines, at + 1, (line) => !DEPENDENCY.test(stripLevel(line)));
    const rawMessage = [text.replace(HELP_LINK, ""), ...lines.slice(at + 1, end).map(stripLevel)].join("\n");
    return toReading("error", { type: plugin, message: describeMissingArtifact(rawMessage) ?? rawMessage }, end);
  },
};

const ARTIFACT = /(?:artifacts? |find |resolved: |POM for |descriptor for |dependency: |: )([\w.-]+(?::[\w.-]+){3,4})/;

/** The wording around a missing artifact depends on the version, the mirror and whether an earlier miss was cached. */
function describeMissingArtifact(message: string): string | undefined {
  const artifact = /^Could not resolve dependencies|^Plugin /.test(message) && ARTIFACT.exec(message)?.[1];
  if (!artifact) return undefined;
  const transfer = /Could not transfer .*? from\/to \S+ \(\S+\)(: .*)/.exec(message)?.[1] ?? "";
  return `Could not resolve ${artifact}${transfer}`;
}

/** A problem in the POM itself, which ends with its position. */
export const mavenModel: Format = {
  opening: new RegExp(
    String.raw`^${LEVEL}\s*(?:\[(?<severity>ERROR|FATAL|WARNING)\] )?(?<text>(?:'[\w.]+[.'[]|Non-(?:parseable|resolvable) |Malformed POM ).*) @ (?:\S+, )?(?:(?<file>\S+\.xml), )?line (?<line>\d+), column (?<column>\d+)`,
  ),
  wording: [{ name: "parser's position", pattern: / \(position: .*/g, becomes: "" }],
  read({ at, groups }) {
    const { text = "", file = "pom.xml" } = groups;
    const isAdvice = /^'build\.plugins\.plugin\.version' .* is missing|must be unique/.test(text);
    const finding = toDiagnostic({ ...groups, file, ...(isAdvice && { severity: "warning" }) }, text.trim());
    return { findings: [finding], end: at + 1 };
  },
};
