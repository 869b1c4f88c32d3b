import * as z from "zod";

// The parts of the Debug Adapter Protocol that we read. Adapters written in Go send null for an empty list.

function nullableList<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

export const Incoming = z.discriminatedUnion("type", [
  z.object({ type: z.literal("event"), event: z.string(), body: z.unknown().optional() }),
  z.object({
    type: z.literal("response"),
    request_seq: z.number(),
    success: z.boolean(),
    message: z.string().nullish(),
    body: z.unknown().optional(),
  }),
]);

export const Anything = z.unknown();
export const ErrorBody = z.object({ error: z.object({ format: z.string() }) });

const Source = z.object({ path: z.string().optional(), sourceReference: z.number().optional() });

export const Stop = z.object({
  reason: z.string(),
  threadId: z.number().default(1),
  description: z.string().optional(),
  text: z.string().optional(),
  hitBreakpointIds: nullableList(z.number()),
});
export type Stop = z.infer<typeof Stop>;

export const Exited = z.object({ exitCode: z.number() });
export const OutputEvent = z.object({ category: z.string().optional(), output: z.string() });
export const LoadedSource = z.object({ source: Source });

/** Our own event: a thread reached a line, and no condition there was true. Each outcome is `false` or an error. */
export const ConditionsNotMet = z.object({
  key: z.string(),
  outcomes: z.array(z.union([z.literal(false), z.string()])),
});

export const Binding = z
  .object({
    id: z.number().optional(),
    verified: z.boolean(),
    line: z.number().optional(),
    message: z.string().optional(),
  })
  // gdb 14 calls a pending breakpoint verified, but gives it no line.
  .transform((binding) => ({ ...binding, verified: binding.verified && binding.line !== undefined }));
export type Binding = z.infer<typeof Binding>;
export const Bindings = z.object({ breakpoints: nullableList(Binding) });
export const BindingChanged = z.object({ breakpoint: Binding });

export const Threads = z.object({ threads: nullableList(z.object({ id: z.number(), name: z.string().default("") })) });

export const StackTrace = z.object({
  stackFrames: nullableList(
    z.object({
      id: z.number(),
      name: z.string(),
      line: z.number().default(0),
      source: Source.nullish(),
      instructionPointerReference: z.string().optional(),
    }),
  ),
});

export const Scopes = z.object({
  scopes: nullableList(z.object({ name: z.string(), variablesReference: z.number() })),
});

const valueFields = {
  type: z.string().default(""),
  variablesReference: z.number().default(0),
  indexedVariables: z.number().optional(),
};

export const Entry = z.object({
  name: z.string(),
  value: z.string().default(""),
  evaluateName: z.string().optional(),
  ...valueFields,
});
export type Entry = z.infer<typeof Entry>;
export const Entries = z.object({ variables: nullableList(Entry) });
export const Evaluated = z.object({ result: z.string(), ...valueFields });

export const ExceptionInfo = z.object({
  exceptionId: z.string(),
  description: z.string().default(""),
  breakMode: z.string().optional(),
});
