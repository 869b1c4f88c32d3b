/** A number that is not part of a name such as `sha256` or `TS2322`. After `_` it must be long to be an id. */
const NUMBER = /(?<![A-Za-z\d]|[A-Za-z]_(?=\d{1,2}(?!\d)))\d+(?:[.,]\d+)*(?![A-Za-z\d])/g;
const HTTP_STATUS = /^(?:20[0-46]|30[1-478]|40\d|41[0-8]|42[2-9]|431|451|50[0-8])$/;
const SERVICE_PORT = /^(?:1433|1521|2181|3306|4222|5432|5672|6379|8080|8443|9092|9200|11211|27017)$/;
/** Systems hand out ports from here up at random. */
const FIRST_EPHEMERAL_PORT = 32768;
const CONTEXT = 40;
const PORT = /(?:[\w>\]]:|[Pp]ort\W{1,4})$/;
/** A number this long is a size, a clock's reading or an id, and seldom one that a test chose. */
const MILLIONS = /^(?:\d{8}|\d{1,3}(?:,\d{3}){2})/;
/** Text that a test passed to a function, as in `isCard('4000000000')`, tells one row of its table from the next. */
const QUOTED_ARGUMENT = /\w\(['"]$/;
/** A field that holds an id, a time or a duration, or a place in a file. */
const VOLATILE_LABEL =
  /(?:(?:\b|_)(?:p?id|ID|ts|time|timestamp|duration|elapsed|took|ms|seed|iat|exp|line)|_at|[a-z](?:Id|ID|At|Time|Ms))['\]]?(?::|=| =>)? ?['#]?$|\.[a-z]{1,4}:$|<n>[.-]$/;

interface Meaning {
  name: string;
  /** Tested against the text that leads up to the number. */
  before?: RegExp;
  after?: RegExp;
  /** Tested against the whole line. */
  within?: RegExp;
  value?: (number: string) => boolean;
}

/** Numbers that name a kind of failure. Every other number is a count, a position or an id. */
const MEANINGS: readonly Meaning[] = [
  {
    name: "code",
    before:
      /(?:status|code|errno|error|signal|sqlstate|exit(?:ed with)?|http(?:\/[\d.]+)?|\bORA)\W{0,4}(?<!error \[)$/i,
    value: (number) => number.length <= 5,
  },
  {
    name: "port",
    before:
      /(?:(?:<host>|\/\/[\w.-]+|\b(?:E[A-Z]{4,}|tcp|to|at) [\w-]+|\.(?:com|net|org|io|internal|local)):|\bport\W{1,3}|<host>', )$/i,
    value: (number) => Number(number) < FIRST_EPHEMERAL_PORT,
  },
  {
    name: "status in a comparison",
    before:
      /(?:\b(?:expected|received|actual|got|want|assert|be|equal|returned|responded with|failed(?: with)?|was):? |[=+-] |^|\()$/i,
    value: isHttpStatus,
  },
  {
    name: "status in talk of a request",
    before: /(?<!\b(?:id|order|user|item|job|row|record|line|attempt|request|page|of|after)\W{1,2}|[#/._-])$/i,
    within:
      /\b(?:https?|re(?:quest|sponse|sponded|plied)|answered|upstream|server|api|endpoint|fetch|webhook|GET|POST|PUT|DELETE)\b/i,
    value: (number) => isHttpStatus(number) && Number(number) >= 400,
  },
  { name: "a service's own port", before: /[\w\]]:$/, value: (number) => SERVICE_PORT.test(number) },
  { name: "status with its reason", after: /^:? \(?[A-Z][A-Za-z]/, value: isHttpStatus },
  { name: "required version", before: /\w(?:@[\^~]?|[=>~]=)$/, value: (number) => number.includes(".") },
];

export function maskNumbers(line: string): string {
  return line.replace(NUMBER, (number: string, at: number) => {
    const before = line.slice(Math.max(0, at - CONTEXT), at);
    const after = line.slice(at + number.length, at + number.length + CONTEXT);
    const fits = (meaning: Meaning): boolean =>
      (meaning.value?.(number) ?? true) &&
      (meaning.before?.test(before) ?? true) &&
      (meaning.after?.test(after) ?? true) &&
      (meaning.within?.test(line) ?? true);
    return MEANINGS.some(fits) ? number : "<n>";
  });
}

/** In what a test compared, every number counts but those that the words around it show to vary between runs. */
export function maskVolatileNumbers(line: string, isBounded: boolean): string {
  return line.replace(NUMBER, (number: string, at: number) => {
    const before = line.slice(Math.max(0, at - CONTEXT), at);
    const isMeasured = isBounded
      ? number.length > 2 && !isHttpStatus(number)
      : MILLIONS.test(number) && !QUOTED_ARGUMENT.test(before);
    const isEphemeralPort = PORT.test(before) && Number(number) >= FIRST_EPHEMERAL_PORT;
    return isMeasured || isEphemeralPort || VOLATILE_LABEL.test(before) ? "<n>" : number;
  });
}

export function isHttpStatus(number: string): boolean {
  return HTTP_STATUS.test(number);
}
