import * as z from "zod";

// The parts of the V8 inspector protocol that are read. Its lines and columns count from 0.

export const Position = z.object({ lineNumber: z.number(), columnNumber: z.number().default(0) });
export type Position = z.infer<typeof Position>;

export const Location = Position.extend({ scriptId: z.string() });
export type Location = z.infer<typeof Location>;

const Typed = z.object({ type: z.string(), subtype: z.string().optional() });

const Preview = z.object({
  overflow: z.boolean(),
  properties: z.array(Typed.extend({ name: z.string(), value: z.string().optional() })),
});
export type Preview = z.infer<typeof Preview>;

export const RemoteObject = Typed.extend({
  className: z.string().optional(),
  description: z.string().optional(),
  value: z.unknown().optional(),
  /** Added by our bridge, to a string that it has cut. */
  length: z.number().optional(),
  objectId: z.string().optional(),
  preview: Preview.optional(),
});
export type RemoteObject = z.infer<typeof RemoteObject>;

/** One with no value is an accessor, or a variable whose declaration has not run yet. */
const Property = z.object({
  name: z.string(),
  value: RemoteObject.optional(),
  get: z.unknown().optional(),
  enumerable: z.boolean().default(true),
  symbol: z.unknown().optional(),
});
export type Property = z.infer<typeof Property>;

export const Properties = z.object({
  result: z.array(Property),
  privateProperties: z.array(Property).default([]),
  internalProperties: z.array(Property).default([]),
});
export type Properties = z.infer<typeof Properties>;

export const Evaluated = z.object({ result: RemoteObject, exceptionDetails: z.unknown().optional() });

const Scope = z.object({
  type: z.string(),
  object: RemoteObject,
  startLocation: Position.optional(),
  endLocation: Position.optional(),
});
export type Scope = z.infer<typeof Scope>;

const CallFrame = z.object({
  callFrameId: z.string(),
  functionName: z.string(),
  functionLocation: Position.optional(),
  location: Location,
  scopeChain: z.array(Scope),
  this: RemoteObject,
  returnValue: RemoteObject.optional(),
});
export type CallFrame = z.infer<typeof CallFrame>;

export const Paused = z.object({
  reason: z.string(),
  callFrames: z.array(CallFrame),
  hitBreakpoints: z.array(z.string()).default([]),
  data: z.unknown().optional(),
});
export type Paused = z.infer<typeof Paused>;

export const BreakpointSet = z.object({ breakpointId: z.string() });

export const ScriptSource = z.object({ scriptSource: z.string() });

export const ScriptParsed = z.object({
  scriptId: z.string(),
  url: z.string(),
  sourceMapURL: z.string().default(""),
  isModule: z.boolean().default(false),
});
export type ScriptParsed = z.infer<typeof ScriptParsed>;

export function formatLocation({ scriptId, lineNumber, columnNumber }: Location): string {
  return `${scriptId}:${lineNumber}:${columnNumber}`;
}
