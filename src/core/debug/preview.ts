import { REDACTED } from "../redaction/detector.ts";
import { redactCredentials } from "../redaction/redact.ts";
import { rateSecrecy } from "../redaction/secret-names.ts";
import { escapeInvisible, shorten } from "../text/printable.ts";
import { CAPTURE, type Value, type Variable } from "./value.ts";

/** The least room that a value gets. Showing fewer values is better than cutting each one shorter than this. */
const LEAST_CHARS = { leaf: 40, container: 64, mentioned: 110 };
const NAME_CHARS = 60;
const CUT_CHARS = 300;
const SEPARATOR = ", ";
/** The quotes, colon and comma around a variable in JSON. */
const FIELD_CHARS = 6;
const NOTHING: ReadonlySet<string> = new Set();
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "'": "\\'", "\\": "\\\\" };

/** One redacted line of about `chars` at most. When members must be left out, the first `mentioned` ones stay. */
export function preview({ name, value }: Variable, chars: number, mentioned: ReadonlySet<string> = NOTHING): string {
  if (value.kind === "plain" || value.kind === "string") return previewLeaf(name, value, chars);
  const isList = value.kind === "list";
  const open = `${value.text && `${formatLabel(value.text, NAME_CHARS)} `}${isList ? "[" : "{"}`;
  const close = isList ? "]" : "}";
  if (!value.members) return `${open}…${close}`;
  if (value.members.length > 0 && isSecretVariable(name)) return `${open}${REDACTED}${close}`;

  const shown = divideRoom(value.members, chars - open.length - 6, SEPARATOR.length, mentioned, (member, room) => {
    // An item of a list called `tokens` is redacted as if it were called `token`.
    if (isList) return preview({ name: name.replace(/s$/, ""), value: member.value }, room, mentioned);
    const label = `${formatLabel(member.name, NAME_CHARS).replace(/^$|^ .*|.* $/, "'$&'")}: `;
    return label + preview(member, room - label.length, mentioned);
  });
  const left = value.members.length - shown.size + (value.omitted ?? 0);
  return `${open}${[...shown.values(), ...(left > 0 ? [`…+${left}`] : [])].join(SEPARATOR)}${close}`;
}

/** Variables by name, in about `chars` of JSON. Any that did not fit are named under "…". */
export function previewAll(
  variables: Variable[],
  chars: number,
  mentioned: ReadonlySet<string> = NOTHING,
): Record<string, string> {
  const labels = new Map(variables.map((variable) => [variable, formatLabel(variable.name, 2 * NAME_CHARS)]));
  const shown = divideRoom(variables, chars, FIELD_CHARS, mentioned, (variable, room) => {
    const label = labels.get(variable) ?? "";
    return label + preview(variable, room - label.length, mentioned);
  });
  const fields = [...shown].map(([variable, text]) => [labels.get(variable), text.slice(labels.get(variable)?.length)]);
  const others = variables.filter((variable) => !shown.has(variable)).map((variable) => labels.get(variable));
  if (others.length > 0) fields.push(["…", shorten(others.join(SEPARATOR), NAME_CHARS)]);
  return Object.fromEntries(fields);
}

/** Divides `chars` among as many variables as fit. Short values are shown whole, and long ones split what is left. */
function divideRoom(
  variables: Variable[],
  chars: number,
  overhead: number,
  mentioned: ReadonlySet<string>,
  render: (variable: Variable, room: number) => string,
): Map<Variable, string> {
  const admitted: { variable: Variable; whole: string }[] = [];
  let left = chars;
  for (const variable of variables.toSorted((a, b) => scoreInterest(b, mentioned) - scoreInterest(a, mentioned))) {
    const whole = render(variable, chars - overhead);
    left -= overhead + Math.min(whole.length, findLeastRoom(variable, mentioned));
    if (left < 0 && (admitted.length > 0 || chars < LEAST_CHARS.leaf / 2)) break;
    admitted.push({ variable, whole });
  }

  const texts = new Map<Variable, string>();
  left = chars;
  for (const [done, { variable, whole }] of admitted.sort((a, b) => a.whole.length - b.whole.length).entries()) {
    const room = Math.floor(left / (admitted.length - done)) - overhead;
    const text = whole.length <= room ? whole : render(variable, room);
    texts.set(variable, text);
    left -= text.length + overhead;
  }
  return new Map(variables.flatMap((variable) => (texts.has(variable) ? [[variable, texts.get(variable) ?? ""]] : [])));
}

function findLeastRoom({ name, value }: Variable, mentioned: ReadonlySet<string>): number {
  if (!value.members) return LEAST_CHARS.leaf;
  return mentioned.has(name) ? LEAST_CHARS.mentioned : LEAST_CHARS.container;
}

function scoreInterest({ name, value }: Variable, mentioned: ReadonlySet<string>): number {
  if (/^\d+$/.test(name)) return 0;
  if (mentioned.has(name)) return (value.members ? 2 : 3) + 1 / (2 + [...mentioned].indexOf(name));
  if (name.startsWith("_") || value.text === "[function]") return -1;
  return Number(value.kind === "string" && value.text !== "");
}

/** A cache. Redacting is slow, and a value is rendered several times while its size is chosen. */
const cleaned = new WeakMap<Value, string>();

function previewLeaf(name: string, value: Value, chars: number): string {
  const text = cleaned.get(value) ?? redactValue(name, value);
  cleaned.set(value, text);
  const room = Math.max(chars, LEAST_CHARS.leaf / 2);
  if (value.kind === "plain") return shorten(text, room);
  if (text.length + 2 <= room && !value.omitted) return `'${text}'`;
  const size = ` (${value.text.length + (value.omitted ?? 0)} chars)`;
  return `'${shorten(`${text}…`, Math.max(room - size.length - 2, 8))}'${size}`;
}

/** Redacts before the text is cut, and with its variable's name, which is often the only sign that it is a secret. */
function redactValue(name: string, { kind, text, omitted }: Value): string {
  const word = findLastWord(name);
  const isSet = kind === "string" ? text !== "" : /^b?['"]..|^\d{4}/.test(text);
  if (isSet && isSecretVariable(name)) return REDACTED;

  // A credential that was cut off during capture may no longer match any pattern, so the last word is dropped.
  const isCut = omitted || text.length >= CAPTURE.chars;
  const whole = isCut ? text.slice(0, -CUT_CHARS) + text.slice(-CUT_CHARS).replace(/\S*$/, "") : text;
  const alone = redactCredentials(whole);
  const label = `${word}: "`;
  const named = kind === "string" && word ? redactCredentials(`${label}${alone}"`) : "";
  const safe = named.startsWith(label) ? named.slice(label.length).replace(/"$/, "") : alone;
  if (kind !== "string") return escapeInvisible(safe.replace(/\s*\n\s*/g, " "));
  return escapeInvisible(safe.replace(/[\n\r\t'\\]/g, (char) => ESCAPES[char] ?? char));
}

function formatLabel(text: string, chars: number): string {
  return shorten(escapeInvisible(redactCredentials(text)), chars);
}

/** Whether a variable's whole value is a credential, going by its name, as with `password` or `apiKeys`. */
export function isSecretVariable(name: string): boolean {
  const word = findLastWord(name);
  return rateSecrecy(word) === "certain" || rateSecrecy(word.replace(/s$/i, "")) === "certain";
}

function findLastWord(name: string): string {
  return /[\w-]*$/.exec(name.slice(-NAME_CHARS).replace(/["'\]]+$/, ""))?.[0] ?? "";
}
