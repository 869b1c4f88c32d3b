import { realpath } from "node:fs/promises";
import type { CloserLook, Suspect, TracedFailure, TraceReport } from "../../core/protocol/trace.ts";
import { printable } from "../../core/text/printable.ts";
import { openRoot } from "../../relay/root.ts";
import { Trigger } from "../../relay/run/trigger.ts";
import { recordFailure } from "../../relay/trace/session.ts";
import { Trace } from "../../relay/trace/trace.ts";
import { applyStyle, oneLine } from "../terminal.ts";

const LOOK_CLOSER = "To look closer, run it again with --call NUMBER, --function NAME or --origin VARIABLE.";

interface Options extends CloserLook {
  request?: string;
  timeout: number;
  json?: boolean;
}

/** The user has typed the command, so it needs no grant. It exits with 0 whenever it could answer. */
export async function trace(argv: [string, ...string[]], { request, timeout, json, ...look }: Options): Promise<void> {
  const [root, cwd] = await Promise.all([openRoot(undefined), realpath(".")]);
  const recorded = await recordFailure({
    root,
    command: { argv, cwd, env: {} },
    trigger: request === undefined ? undefined : await Trigger.validate({ url: request }),
    timeoutMs: timeout * 1000,
    signal: new AbortController().signal,
    test: look.test,
    mayRepeat: async () => true,
  });
  const report = (await Trace.from(root, recorded)).answer(look);
  console.log(json ? JSON.stringify(report, null, 2) : formatTrace(report));
}

/** A trace's answer, for a person at a terminal. */
function formatTrace(report: TraceReport): string {
  const { failure, suspects, trigger, output, notes = [], next } = report;
  const heading = report.function ?? report.call;
  const response = trigger && [[trigger.status, trigger.body, trigger.error].filter(Boolean).join(" ")];
  const blocks = [
    failure && formatFailure(failure),
    heading && applyStyle("bold", oneLine(heading)),
    section("The server's answer", response),
    section("Calls", report.calls),
    suspects?.length && [applyStyle("bold", "Suspects"), ...suspects.flatMap(formatSuspect)].join("\n"),
    section("In failing tests", report.failing),
    section("In passing tests", report.passing),
    section("Ran only in failing tests", report.only_failing),
    section("Ran only in passing tests", report.only_passing),
    section("Lines", report.lines),
    section("Called from", report.callers),
    section("Origin", report.origin),
    section("Also failed (choose one with --test)", report.other_failures),
    section("Output", output === undefined ? undefined : printable(output).split("\n")),
    ...notes.map(oneLine),
    next && applyStyle("dim", LOOK_CLOSER),
  ];
  return blocks.filter(Boolean).join("\n\n");
}

function formatFailure({ test, file, line, code, error, actual, expected }: TracedFailure): string {
  const details = [
    file && `${file}:${line}  ${code ?? ""}`,
    test && error,
    actual && `actual    ${actual}`,
    expected && `expected  ${expected}`,
  ];
  const title = `Failed: ${test ?? error}`;
  const lines = details.flatMap((detail) => detail || []);
  return section(title, lines) ?? applyStyle("bold", oneLine(`Failed: ${error}`));
}

function formatSuspect({ file, line, function: name, why, code, values = {}, call }: Suspect, index: number): string[] {
  const shown = Object.entries(values).map(([variable, value]) => `${variable} = ${value}`);
  return [
    `  ${index + 1}. ${applyStyle("bold", oneLine(name))}  ${oneLine(file)}:${line}${call ? applyStyle("dim", `  #${call}`) : ""}`,
    ...[code, shown.join(", ")].flatMap((text) => (text ? `     ${oneLine(text)}` : [])),
    `     ${applyStyle("dim", oneLine(why))}`,
  ];
}

function section(title: string, lines: string[] | undefined): string | undefined {
  if (!lines?.length) return undefined;
  return [applyStyle("bold", oneLine(title)), ...lines.map((line) => `  ${oneLine(line)}`)].join("\n");
}
