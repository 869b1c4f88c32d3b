import { quote } from "../../core/debug/quote.ts";
import { readMarkerLabel } from "../../core/instruments/markers.ts";
import { INSTRUMENT_LIMITS, type Instrument } from "../../core/protocol/instruments.ts";
import type { Root } from "../root.ts";
import { readRegistry } from "./registry.ts";
import { searchChanges } from "./search.ts";

/** The markers at their current lines, with their details from the registry. */
export async function listMarkers(root: Root): Promise<Instrument[]> {
  const registry = readRegistry(root);
  const entries = new Map(registry.entries.map((entry) => [entry.id, entry]));
  const { files } = await searchChanges(root, registry);
  const statements = files.flatMap((file) =>
    file.markers.filter(({ kind }) => kind !== "import").map((marker) => ({ file, marker })),
  );
  return statements.slice(0, INSTRUMENT_LIMITS.listed).map(({ file, marker }) => {
    const { expression = readMarkerLabel(file.text, marker), condition, hypothesis } = entries.get(marker.id) ?? {};
    return {
      id: marker.id,
      file: file.path,
      line: marker.first + 1,
      expression: quote(expression, INSTRUMENT_LIMITS.codeChars),
      condition: condition && quote(condition, INSTRUMENT_LIMITS.codeChars),
      hypothesis,
    };
  });
}
