import { unlessDefect } from "../../core/failure.ts";
import { openRoot } from "../../relay/root.ts";
import { checkAccount } from "../doctor/account.ts";
import { checkClients } from "../doctor/clients.ts";
import type { Finding } from "../doctor/finding.ts";
import { checkHook, checkRule } from "../doctor/habits.ts";
import { checkGit, checkNode } from "../doctor/machine.ts";
import { type Format, oneLine, print, styled } from "../terminal.ts";

const STYLES = { ok: "green", warning: "bold", fault: "bold" } as const;

export async function doctor(options: Format): Promise<void> {
  const root = await openRoot(undefined).catch(unlessDefect);
  const checks = [checkNode(), checkGit(), checkAccount(root), checkClients(), checkHook(root), checkRule(root)];
  const findings = (await Promise.all(checks)).flat();
  const faults = findings.filter(({ level }) => level === "fault").length;
  if (faults > 0) process.exitCode = 1;
  const verdict = faults === 0 ? "No faults." : `${faults} ${faults === 1 ? "fault" : "faults"}.`;
  print(options, { ok: faults === 0, findings }, [...findings.map(describe), "", verdict].join("\n"));
}

function describe({ level, subject, message, remedy }: Finding): string {
  const line = `${styled(STYLES[level], level.padEnd(9))}${subject.padEnd(16)}${oneLine(message)}`;
  return remedy ? `${line}\n${" ".repeat(25)}${oneLine(remedy)}` : line;
}
