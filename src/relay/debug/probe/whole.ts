import { parsePath } from "../../../core/debug/path.ts";
import { isSecretVariable, preview } from "../../../core/debug/preview.ts";
import { CAPTURE, plain, type Variable } from "../../../core/debug/value.ts";
import { REDACTED } from "../../../core/redaction/detector.ts";
import type { Probe } from "./findings.ts";
import type { Hit } from "./history.ts";

/** For one answer, beyond its usual size. */
const WHOLE_CHARS = 9_000;
/** With room for quotes and escapes. */
const VALUE_CHARS = 1.1 * CAPTURE.chars;
/** An expression's string that is longer than this would be cut. */
const LONG_CHARS = 80;

/** The values that a probe asks to see uncut: those named in `whole`, and long strings that its expressions give. */
export function showWhole(probe: Probe, ranked: Hit[], share: number): Map<Hit, Record<string, string>> {
  const shown = new Map<Hit, Record<string, string>>();
  const seen = new Set<string>();
  let left = WHOLE_CHARS * share;
  for (const hit of ranked) {
    const asked = (probe.whole ?? []).map((path) => ({ label: path, variable: findAsked(probe, hit, path) }));
    const long = hit.expressions.filter(({ value }) => value.kind === "string" && value.text.length > LONG_CHARS);
    for (const { label, variable } of [...asked, ...long.map((each) => ({ label: each.name, variable: each }))]) {
      const text = preview(variable, VALUE_CHARS);
      const isFirst = hit === ranked[0];
      if (seen.has(label + text) || (text.length > left && !isFirst) || left <= 0) continue;
      seen.add(label + text);
      shown.set(hit, { ...shown.get(hit), [label]: text.length > left ? preview(variable, left) : text });
      left -= text.length;
    }
  }
  return shown;
}

/** A result is redacted under its function's name, which is often the only sign that it is a secret. */
function findAsked({ breakpoint }: Probe, { locals, result }: Hit, path: string): Variable {
  const [first = "", ...rest] = parsePath(path);
  const name = breakpoint.spec.function?.names.at(-1);
  if (first === "result" && name && result) return lookUp([{ name, value: result }], [name, ...rest]);
  return lookUp(locals, [first, ...rest]);
}

/** It looks only in what was captured, so it runs nothing. */
function lookUp(variables: Variable[], [name = "", ...rest]: string[]): Variable {
  const variable = variables.findLast((each) => each.name === name);
  if (!variable) return { name: "", value: plain(`<no ${name} was captured here>`) };
  if (rest.length === 0) return variable;
  if (isSecretVariable(name)) return { name, value: plain(REDACTED) };
  const member = lookUp(variable.value.members ?? [], rest);
  // An item of a list called `tokens` is redacted as if it were called `token`.
  return variable.value.kind === "list" && rest.length === 1 ? { ...member, name: name.replace(/s$/, "") } : member;
}
