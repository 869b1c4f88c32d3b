import * as z from "zod";

/** How much of a value is taken from a program. What is shown is then cut to a budget. */
export const CAPTURE = { depth: 2, members: 50, innerMembers: 12, chars: 4_000, locals: 60 } as const;

export interface Variable {
  name: string;
  value: Value;
}

/** A program's value, in any language, as it was at one moment. It is not yet redacted. */
export interface Value {
  /** A `list` shows its members without their names. */
  kind: "string" | "plain" | "list" | "record";
  /** A string's content, unquoted; a plain value as its language writes it; or a container's type, if useful. */
  text: string;
  /** Absent for a container below the depth that was captured. */
  members?: Variable[] | undefined;
  /** How many characters or members were left out. */
  omitted?: number | undefined;
}

export const Variable: z.ZodType<Variable> = z.object({
  name: z.string(),
  get value() {
    return Value;
  },
});

export const Value: z.ZodType<Value> = z.object({
  kind: z.enum(["string", "plain", "list", "record"]),
  text: z.string(),
  members: z.array(Variable).optional(),
  omitted: z.number().optional(),
});

export function plain(text: string): Value {
  return { kind: "plain", text };
}

/** `length` is the whole string's, when `text` is only its start. */
export function stringValue(text: string, length: number = text.length): Value {
  const omitted = length - Math.min(text.length, CAPTURE.chars);
  return omitted > 0 ? { kind: "string", text: truncateText(text), omitted } : { kind: "string", text };
}

/** Cuts text to the capture limit. It copies, since a slice would keep the whole string in memory. */
export function truncateText(text: string): string {
  return text.length <= CAPTURE.chars ? text : text.slice(0, CAPTURE.chars).split("").join("");
}
