import { addMarker } from "../instruments/add.ts";
import { listMarkers } from "../instruments/list.ts";
import { removeMarkers } from "../instruments/remove.ts";
import type { Operation } from "./operation.ts";

export const listInstruments: Operation<"list_instruments"> = async ({ root }) => {
  const instruments = await listMarkers(root);
  return { output: { instruments }, did: `listed the markers in the source (${instruments.length})` };
};

export const instrument: Operation<"instrument"> = async ({ root, grants }, input) => {
  await grants.requireAll("Writing a log statement into the source");
  const output = await addMarker(root, input);
  return { output, did: `wrote ${output.file}:${output.line}: ${output.statement}` };
};

/** Needs no grant, so that markers can still be removed after `allow --all` is taken back. */
export const removeInstruments: Operation<"remove_instruments"> = async ({ root }) => {
  const output = await removeMarkers(root);
  const { removed, files, left } = output;
  const did = files.length > 0 ? `removed markers (${removed}) from ${files.join(", ")}` : "found no marker to remove";
  return { output, did: left.length > 0 ? `${did}, and had to leave ${left.length}` : did };
};
