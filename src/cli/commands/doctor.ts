import { tmpdir } from "node:os";
import satisfies from "semver/functions/satisfies.js";
import { engines } from "../../../package.json";
import { ignoreFailure } from "../../core/failure.ts";
import { formatCount } from "../../core/text/counted.ts";
import { git } from "../../relay/git/run.ts";
import { openRoot } from "../../relay/root.ts";
import { checkAccount } from "../doctor/account.ts";
import { checkClients } from "../doctor/clients.ts";
import { asFault, type Finding, fault, ok } from "../doctor/finding.ts";
import { checkHook, checkRule } from "../doctor/hook-and-rule.ts";
import { applyStyle, type Format, oneLine, print } from "../terminal.ts";

const STYLES = { ok: "green", warning: "bold", fault: "bold" } as const;

export async function doctor(options: Format): Promise<void> {
  const root = await openRoot(undefined).catch(ignoreFailure);
  const checks = [checkNode(), checkGit(), checkAccount(root), checkClients(), checkHook(root), checkRule(root)];
  const findings = (await Promise.all(checks)).flat();
  const faults = findings.filter(({ level }) => level === "fault").length;
  if (faults > 0) process.exitCode = 1;
  const verdict = faults === 0 ? "No faults." : `${formatCount(faults, "fault")}.`;
  print(options, { ok: faults === 0, findings }, [...findings.map(describe), "", verdict].join("\n"));
}

function describe({ level, subject, message, remedy }: Finding): string {
  const line = `${applyStyle(STYLES[level], level.padEnd(9))}${subject.padEnd(16)}${oneLine(message)}`;
  return remedy ? `${line}\n${" ".repeat(25)}${oneLine(remedy)}` : line;
}

export function checkNode(version: string = process.versions.node): Finding[] {
  if (satisfies(version, engines.node, { includePrerelease: true })) return [ok("Node", version)];
  return [fault("Node", `${version} is too old.`, `Install Node ${engines.node}, and run setup again with it.`)];
}

function checkGit(): Promise<Finding[]> {
  return git(tmpdir(), ["--version"]).then(
    ({ stdout }) => [ok("git", stdout.replace("git version", "").trim())],
    asFault("git", "Install a current git, and put it on PATH."),
  );
}
