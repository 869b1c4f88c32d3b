import { instrumentsIn } from "../instruments/list.ts";
import type { Operation } from "./operation.ts";

export const listInstruments: Operation<"list_instruments"> = async ({ root }) => {
  const instruments = await instrumentsIn(root);
  return { output: { instruments }, did: `listed the markers in the source (${instruments.length})` };
};
