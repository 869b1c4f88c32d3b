import { preview } from "../../core/debug/preview.ts";
import { quote } from "../../core/debug/quote.ts";
import type { Variable } from "../../core/debug/value.ts";
import type { CallRecord, Snapshot } from "./format.ts";
import type { Func } from "./record.ts";
import { decodeSiteKind } from "./site.ts";

const NAME_CHARS = 60;
const NOTHING = /^(?:undefined|None)$/;

export function describeName({ name }: Func): string {
  return quote(name, NAME_CHARS);
}

export function describeValue(name: string, value: Snapshot, chars: number, mentioned?: ReadonlySet<string>): string {
  return preview({ name, value }, chars, mentioned);
}

/** As in `withBase('/admin-dashboard', '/admin') → '/admin-dashboard'`, in about `chars`. */
export function describeCall(
  func: Func,
  { args, result, threw }: Pick<CallRecord, "args" | "result" | "threw">,
  chars: number,
  mentioned?: ReadonlySet<string>,
): string {
  const given = args.slice(0, args.findLastIndex(({ kind, text }) => kind !== "plain" || !NOTHING.test(text)) + 1);
  const variables = given.map((value, index): Variable => ({ name: func.params[index] ?? "", value }));
  // A value in a long list of arguments cannot be told by its place.
  const isLabelled = given.length > 3;
  const shown = shareRoom(variables, chars * 0.62, (variable, room) => {
    const text = preview(variable, room, mentioned);
    return isLabelled ? `${quote(variable.name, NAME_CHARS)}=${text}` : text;
  });
  const head = `${describeName(func)}(${shown.join(", ")})`;
  const room = Math.max(chars - head.length, chars * 0.38);
  if (threw) return `${head} threw ${describeValue("", threw, room)}`;
  if (!result) return `${head}, which had not returned`;
  return `${head} → ${describeValue(func.name, result, room, mentioned)}`;
}

/** Describes what happened at a site, as in "this condition is true". */
export function describeSite(site: number): string {
  const kind = decodeSiteKind(site);
  if (kind === "statement") return "this line runs";
  return kind === "operand" ? "a later part of this line is reached" : `this condition is ${kind}`;
}

/** Short values are whole, and the longer ones share what is left. Those that find no room are counted. */
function shareRoom(
  variables: Variable[],
  chars: number,
  render: (variable: Variable, room: number) => string,
): string[] {
  const texts = new Map<Variable, string>();
  const bySize = variables
    .map((variable) => ({ variable, size: render(variable, chars).length }))
    .sort((a, b) => a.size - b.size);
  let left = chars;
  for (const [done, { variable }] of bySize.entries()) {
    const least = variables.indexOf(variable) === 0 ? chars / 3 : 0;
    const text = render(variable, Math.max(left / (bySize.length - done), least));
    texts.set(variable, text);
    left -= text.length + 2;
  }
  let length = 0;
  const kept = variables
    .map((variable) => texts.get(variable) ?? "")
    .filter((text) => {
      length += text.length + 2;
      return length - text.length < chars;
    });
  return kept.length < variables.length ? [...kept, `…+${variables.length - kept.length}`] : kept;
}
