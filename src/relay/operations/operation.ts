import type { InputOf, OperationName, OutputOf } from "../../core/protocol/operations.ts";
import type { Checkout } from "../checkout.ts";

/** The answer while a job is still running. */
export const PENDING = { status: "pending" } as const;
export const SEND_AGAIN = "It is still running. Send the same call again.";

/** Handles one kind of request. `did` is a line for the relay's owner, who sees every remote action. */
export type Operation<Name extends OperationName> = (
  checkout: Checkout,
  input: InputOf<Name>,
) => Promise<{ output: OutputOf<Name>; did: string }>;
