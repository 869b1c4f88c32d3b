import { quote } from "../../core/debug/quote.ts";
import { labelOf } from "../../core/instruments/markers.ts";
import { INSTRUMENT_LIMITS, type Instrument } from "../../core/protocol/instruments.ts";
import type { Root } from "../root.ts";
import { readLedger } from "./ledger.ts";
import { searchChanges } from "./search.ts";

/** The markers where they are now, with what the ledger adds. */
export async function instrumentsIn(root: Root): Promise<Instrument[]> {
  const ledger = readLedger(root);
  const entries = new Map(ledger.entries.map((entry) => [entry.id, entry]));
  const { files } = await searchChanges(root, ledger);
  const statements = files.flatMap((file) =>
    file.markers.filter(({ kind }) => kind !== "import").map((marker) => ({ file, marker })),
  );
  return statements.slice(0, INSTRUMENT_LIMITS.listed).map(({ file, marker }) => {
    const { expression = labelOf(file.text, marker), condition, hypothesis } = entries.get(marker.id) ?? {};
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
