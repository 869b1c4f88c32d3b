import type * as z from "zod";
import type { Scope } from "../../../../core/principal.ts";
import { parseArguments } from "../../../http/parse-arguments.ts";
import type { Caller } from "../../../services/caller.ts";
import { buildListing, type Listing } from "./listing.ts";
import type { Answer, Form } from "./present.ts";

export type Toolset = "core" | "debugger" | "runtime" | "journal";

/** The caller, which a tool passes to a service, and what only an MCP request has. */
export interface CallContext extends Caller {
  /** The gateway's own, for links to its pages. */
  origin: string;
  requestId: string;
  /** Aborted when the caller hangs up. */
  signal: AbortSignal;
}

/** In place of an answer that needs more than one call's time. */
export type Pending = { status: "pending"; project: string; next: string };

interface Definition<Input extends z.ZodObject, Output extends z.ZodObject> {
  name: string;
  title: string;
  toolset: Toolset;
  scope: Scope;
  description: string;
  /** All spelt out, because ChatGPT treats a missing hint as the worst case. */
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; idempotentHint: boolean; openWorldHint: boolean };
  input: Input;
  /** Types the handler and documents the answer. It is not listed, where it would cost every client tokens. */
  output: Output;
  /** How the answer is written. Default: an outline. */
  form?: Form;
  handler(args: z.infer<Input>, context: CallContext): Promise<z.infer<Output> | Pending>;
}

export interface Tool extends Omit<Definition<z.ZodObject, z.ZodObject>, "handler"> {
  listing: Listing;
  run(sent: unknown, context: CallContext): Promise<Answer>;
}

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject>({
  handler,
  ...definition
}: Definition<Input, Output>): Tool {
  return {
    ...definition,
    listing: buildListing(definition),
    run: async (sent, context) => handler(parseArguments(definition.input, sent), context),
  };
}
