import type { InputOf, OperationName, OutputOf } from "../../core/protocol/operations.ts";
import type { Checkout } from "../checkout.ts";

/** `did` is one line for the relay's owner, who sees every remote action. */
export type Operation<Name extends OperationName> = (
  checkout: Checkout,
  input: InputOf<Name>,
) => Promise<{ output: OutputOf<Name>; did: string }>;
