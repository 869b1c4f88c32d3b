import * as z from "zod";
import { Path } from "./debugging.ts";

export const INSTRUMENT_LIMITS = { codeChars: 500, hypothesisChars: 500, listed: 200 } as const;

const LineNumber = z.int().min(1);
const Code = z.string().min(1).max(INSTRUMENT_LIMITS.codeChars);
const limitList = <Item extends z.ZodType>(item: Item): z.ZodArray<Item> => z.array(item).max(INSTRUMENT_LIMITS.listed);

/** A logging statement that the relay wrote into a file. Its output starts with `[id]`. */
export const Instrument = z.object({
  id: z.string(),
  file: z.string(),
  line: LineNumber,
  expression: z.string(),
  condition: z.string().optional(),
  hypothesis: z.string().optional(),
});
export type Instrument = z.infer<typeof Instrument>;

/** Something of ours that is still in a file. Without a line, the file could not be looked at. */
export const Leftover = z.object({ file: z.string(), line: LineNumber.optional(), reason: z.string() });
export type Leftover = z.infer<typeof Leftover>;

export const Removal = z.object({
  removed: z.int().min(0).describe("How many markers were taken out."),
  files: limitList(z.string()).describe("The files that held them."),
  left: limitList(Leftover).describe("What a second search still found, and why it stays."),
  staged: limitList(z.string()).describe("Files whose staged copy still has a marker."),
});
export type Removal = z.infer<typeof Removal>;

export const INSTRUMENT_OPERATIONS = {
  list_instruments: { input: z.object({}), output: z.object({ instruments: limitList(Instrument) }) },
  instrument: {
    input: z.object({
      file: Path,
      line: LineNumber,
      expression: Code,
      condition: Code.optional(),
      hypothesis: z.string().max(INSTRUMENT_LIMITS.hypothesisChars).optional(),
    }),
    output: Instrument.pick({ id: true, file: true, line: true }).extend({
      statement: z.string(),
      linesAdded: z.int(),
    }),
  },
  // It takes nothing, so a gateway has no say in what is removed.
  remove_instruments: { input: z.object({}), output: Removal },
} as const;
