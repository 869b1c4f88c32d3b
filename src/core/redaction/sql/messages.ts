import { findMatches } from "../../patterns.ts";
import { type Detector, requireKeyword, type Span } from "../detector.ts";
import { type Extent, findDataSpans, findValueSpans, matchAt, ValueReader } from "./value-reader.ts";

interface Message {
  /** Ends just before the quote or bracket that opens the values. */
  lead: RegExp;
  read(reader: ValueReader, at: number): Extent | undefined;
  hasNames?: boolean;
}

const UNQUOTED_ROW =
  /[^\r\n]{0,4000}?(?=\)(?: (?:already exists|is (?:not|still|dupl)|conflicts with)|\.(?:$|[\s"'\\)\]])))/y;
const QUOTED_ENTRY = /(?<quote>\\{0,3}')(?<entry>[^\r\n]{0,512}?)\k<quote> (?:for (?:key|column)|at line) /y;

const MESSAGES: Record<string, Message> = {
  postgresAndSqlServerRow: {
    lead: /(?:\b[Kk]ey \([^\r\n=]{1,256}\)=|[Ff]ailing row contains (?:\([^\r\n()]{1,256}\) = )?|duplicate key value is )(?=\()/g,
    read: (reader, at) => reader.readUnquotedList(at, UNQUOTED_ROW),
  },
  postgresAndSqlServerValue: {
    lead: /\bCOPY \S{1,128}, line \d+(?:, column \S{1,64})?: |portal parameter \$\d+ = |Truncated value: /g,
    read: (reader, at) => reader.readString(at),
  },
  mysql: { lead: /Duplicate entry |Incorrect \w{1,16} value: (?=[^\r\n]{1,512} for column)/g, read: readMysqlEntry },
  // The text up to the first quote shows the mistake, and the rest of the statement follows it.
  mysqlSyntax: { lead: /syntax to use near \\?'[^'\r\n]{0,80}(?='[^\r\n]{1,160}' at line)/g, read: readMysqlEntry },
  mongoAndOracle: {
    lead: /(?:dup key|keyValue)\\?["']?: ?(?=\{)|row with column values (?=\()/g,
    read: (reader, at) => reader.readList(at),
    hasNames: true,
  },
  sqlAlchemy: { lead: /\[parameters: (?=[([{])/g, read: (reader, at) => reader.readList(at), hasNames: true },
  hibernate: { lead: /binding parameter [^\r\n]{1,48}? <?- (?=\[)/g, read: (reader, at) => reader.readList(at) },
};

/** The values that a database or its driver quotes in a message of its own, with no statement beside them. */
export const rowsInMessages: Detector = requireKeyword(
  ["key", "failing row", "copy ", "parameter", "value", "duplicate entry", "use near"],
  function* (text): Iterable<Span> {
    for (const { lead, read, hasNames } of Object.values(MESSAGES)) {
      const reader = new ValueReader(text);
      let readUpTo = 0;
      for (const match of findMatches(lead, text)) {
        const values = match.index < readUpTo ? undefined : read(reader, match.index + match[0].length);
        if (!values) continue;
        yield* (hasNames ? findValueSpans : findDataSpans)(text, values);
        readUpTo = values.next;
      }
    }
  },
);

/** MySQL escapes nothing in it. */
function readMysqlEntry(reader: ValueReader, at: number): Extent | undefined {
  const { quote, entry } = matchAt(QUOTED_ENTRY, reader.text, at)?.groups ?? {};
  if (quote === undefined || entry === undefined) return reader.readString(at);
  const start = at + quote.length;
  return { start, end: start + entry.length, next: start + entry.length + quote.length };
}
