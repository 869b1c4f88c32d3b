import { findLine, measureIndent, splitAt } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { type Chain, type Cursor, type Format, parseTypedMessage, toReading, type Wording } from "../format.ts";
import { LEVEL, stripLevel } from "./build-output.ts";

const LOADER_AND_MODULE = /(?:[\w.@+-]{0,80}\/){0,2}/.source;
/** Kotlin's test names may hold spaces. One before the bracket would make this a JavaScript frame. */
const METHOD = /(?<owner>[\w$]+(?:\.[\w$]+){0,20}(?:\/0x\w+|\/\d+)?)\.(?<method>[^.()]{0,200}[^.()\s])/.source;
const SOURCE =
  /\((?:(?<file>[\w$ -]+\.[a-z]{2,6})(?::(?<line>-?\d+))?|Native Method|Unknown Source|<\w+>|[\w$ -]*:\d+)\)/.source;
const CALL = LOADER_AND_MODULE + METHOD + SOURCE;

/** JUnit's console leaves out the `at`, and loggers add the jar. */
const FRAME = new RegExp(String.raw`^\s*(?:at )?${CALL}(?: ?~?\[.*\])?$`);

const LIBRARY_PACKAGES = {
  "": `java javax jakarta jdk sun kotlin kotlinx scala dotty groovy clojure android androidx dalvik libcore junit munit
    sbt xsbt akka cats zio fs2 play slick reactor rx okhttp3 okio retrofit2 feign dagger lombok liquibase oracle worker`,
  "org.": `springframework apache junit opentest4j testng assertj hamcrest mockito spockframework scalatest scalactic
    specs2 scalacheck gradle codehaus hibernate eclipse jboss glassfish postgresql h2 sqlite mariadb slf4j jetbrains json
    yaml flywaydb jooq mybatis aspectj thymeleaf testcontainers openqa robolectric http4s bouncycastle xnio koin bson`,
  "com.": `sun android google.common google.gson google.inject google.protobuf google.android google.firebase google.cloud
    google.api fasterxml zaxxer mysql microsoft.sqlserver mongodb amazonaws squareup intellij typesafe facebook.react`,
  "io.": "netty grpc ktor micronaut quarkus smallrye vertx reactivex undertow micrometer mockk kotest lettuce flutter",
  "ch.": "qos",
  "net.": "bytebuddy",
  "redis.": "clients",
  "software.": "amazon",
  "tools.": "jackson",
};
const LIBRARY_PREFIXES = Object.entries(LIBRARY_PACKAGES).flatMap(([top, names]) =>
  names.split(/\s+/).map((name) => `${top}${name}.`),
);
const GENERATED_CLASS = /\$\$(?!anon|inlined)|\$Proxy\d|\$(?:HibernateProxy|MockitoMock)\$|_ClientProxy$/;

/** Kotlin and older Scala compile a lambda to a class, named after the function that holds it. */
const LAMBDA_ENTRY = /^(?:invoke|invokeSuspend|apply)(?:\$|$)/;
const LAMBDA_CLASS = /\$(?!anon|inlined)(?<holder>[a-z]\w*)\$/;
const GENERATED_WORD = /^(?:lambda|anonfun|access|\d*)$/;

/** What varies in the messages of throwables, whichever tool prints them. */
export const THROWABLE_WORDING: Wording = [
  { name: "no message, as Logback prints it", pattern: /^null$/g, becomes: "" },
  { name: "brackets, which hide a compared status", pattern: /<(\d+)>/g, becomes: " $1" },
  { name: "artifact's version, which counts", pattern: /(?<=[a-z]:[\w.-]{1,80}):(?=\d+\.\d)/g, becomes: "@" },
  { name: "identity hash", pattern: /(?<=[\w;])@[\da-f]{4,8}\b/g, becomes: "" },
  { name: "generated class", pattern: /\$\$(?:Lambda|Enhancer|SpringCGLIB)[\w$/]*|(?<=\$Proxy)\d+/g, becomes: "" },
  { name: "class loaders", pattern: / \(\S+ (?:and \S+ are|is) in (?:unnamed )?module .*/g, becomes: "" },
  { name: "cast, before Java 11", pattern: /^class (\S+ cannot be cast to )class /g, becomes: "$1" },
  { name: "unparsable input", pattern: /(For input string|Invalid UUID string|Unparseable date): .*/g, becomes: "$1" },
  { name: "unparsable date", pattern: /^Text '.*' (could not be parsed)/g, becomes: "Text $1" },
  {
    name: "index, in any version's words",
    pattern:
      /^(?:Index:? -?\d+(?: out of bounds for length|, Size:) \d+|String index out of range: -?\d+|index -?\d+, ?length \d+)$/g,
    becomes: "Index out of bounds",
  },
  { name: "range, before Java 21", pattern: /^begin -?\d+, end -?\d+, length \d+$/g, becomes: "Range out of bounds" },
  { name: "range", pattern: /^Range \[-?\d+, -?\d+\) out of bounds for length \d+$/g, becomes: "Range out of bounds" },
  {
    name: "socket call, which differs by system",
    pattern: /(?<=refused|timed out|in use)(?:: (?:connect|bind|getsockopt|no further information)| \([\w ]+\))$/g,
    becomes: "",
  },
  {
    name: "missing file on Windows",
    pattern: /The system cannot find the (?:file|path) specified/g,
    becomes: "No such file or directory",
  },
  { name: "cause, before Spring 6", pattern: /; nested exception is .*/g, becomes: "" },
  {
    name: "where a download was tried",
    pattern: /^(?:not found|download error): (?:\/|\w:\\|https?:).*/g,
    becomes: "",
  },
];

const MAX_MESSAGE_LINES = 40;
export const CLASS_NAME = /(?:[a-z][\w$]{0,60}\.){1,12}[A-Z][\w$]{0,120}/.source;

const THROWABLE = new RegExp(`^(?<type>${CLASS_NAME}|[A-Z][\\w$]*(?:Exception|Error))(?::(?: |$)(?<message>.*)|$)`);
const CAUSE = /^\s*(?:Caused by|Cause):(?: |$)/;
const SUPPRESSED = /^\s*Suppressed: /;
const ELISION = /^\s*(?:\.\.\.(?: \d+ .*)?|\[\.\.\.\]|at [^(]*\(.*\)|\(Coroutine boundary\))$/;

const INTRODUCTION = /^\s*(?:Exception in thread ".*?" |Caused by: )/;
const ANY_CLASS = new RegExp(String.raw`^\s*${CLASS_NAME}(?::|$)`);
const THROWABLE_CLASS = new RegExp(
  String.raw`(?<![\w$.])${CLASS_NAME}(?<=Exception|Error|Throwable|Failure|Exception\$\w{1,40})(?::|$)`,
);

/** `printStackTrace`, whether the JVM or a logger called it. Opens on a frame, since a throwable can have any name. */
export const jvmStackTrace: Format = {
  opening: new RegExp(String.raw`^${LEVEL}\s*at ${CALL}`),
  read(cursor) {
    const { lines, at } = cursor;
    const header = findHeader(cursor);
    if (!header) return undefined;
    const end = Math.max(findStackEnd(lines, at), at + 1);
    const chain = parseTrace([header.text, ...lines.slice(header.at + 1, end)]);
    return toReading("error", chain, end);
  },
};

/** The nearest line above that starts a throwable, less a logger's words before it. */
function findHeader({ lines, at, floor }: Cursor): { at: number; text: string } | undefined {
  let mention: { at: number; text: string } | undefined;
  for (let above = at - 1; above >= Math.max(floor, at - MAX_MESSAGE_LINES); above--) {
    const line = stripLevel(lines[above]);
    if (isFrame(line)) break;
    const text = line.replace(INTRODUCTION, "").trim();
    const start = text.search(THROWABLE_CLASS);
    if (INTRODUCTION.test(line) || start === 0 || (above === at - 1 && ANY_CLASS.test(text)))
      return { at: above, text };
    if (start > 0) mention ??= { at: above, text: text.slice(start) };
    if (start > 0 && above === at - 1) break;
  }
  const previous = at > floor ? stripLevel(lines[at - 1]) : "";
  return mention ?? (previous && !isFrame(previous) ? { at: at - 1, text: previous } : undefined);
}

/** A throwable with its causes, from lines that begin with its `toString()`. */
export function parseTrace(block: readonly string[]): Chain {
  const links = splitAt(withoutSuppressed(block.map(stripLevel)), CAUSE);
  const [error = parseLink([]), ...causes] = links.filter((link) => link.some(Boolean)).map(parseLink);
  // A wrapper that was given no message of its own repeats its cause.
  const [cause] = causes;
  const isEcho = cause?.type !== undefined && error.message.startsWith(cause.type);
  return [isEcho ? { ...error, message: "" } : error, ...causes];
}

/** What failed while cleaning up is not a cause, and neither are its own causes, which are indented with it. */
function withoutSuppressed(block: readonly string[]): string[] {
  let margin = Infinity;
  return block.filter((line) => {
    if (CAUSE.test(line) && measureIndent(line) < margin) margin = Infinity;
    else if (SUPPRESSED.test(line)) margin = Math.min(margin, Math.max(measureIndent(line), 1));
    return margin === Infinity;
  });
}

function parseLink(link: readonly string[]): Thrown {
  const start = findLine(link, 0, Boolean);
  const stack = findLine(link, start, [isFrame, ELISION]);
  const messageLines = link.slice(start, stack).map((line) => line.trim());
  const frames = link.slice(stack).flatMap((line) => parseFrame(line) ?? []);
  return parseTypedMessage(messageLines, THROWABLE, frames);
}

/** The end of a trace whose message starts at line `at`. It has no frames if a `boundary` line comes before any. */
export function findThrowableEnd(lines: readonly string[], at: number, boundary?: RegExp): number {
  const stack = findStack(lines, at + 1, boundary);
  return stack === undefined ? at + 1 : findStackEnd(lines, stack);
}

/** Past the frames from line `at` on, and past every cause that follows them. */
function findStackEnd(lines: readonly string[], at: number): number {
  let end = at;
  while (end < lines.length) {
    const line = stripLevel(lines[end]);
    if (isFrame(line) || ELISION.test(line)) end++;
    else if (CAUSE.test(line) || SUPPRESSED.test(line)) end = findStack(lines, end + 1, CAUSE) ?? end + 1;
    else break;
  }
  return end;
}

function findStack(lines: readonly string[], from: number, boundary?: RegExp): number | undefined {
  const isStack = (line = ""): boolean => isFrame(stripLevel(line)) || ELISION.test(stripLevel(line));
  const at = findLine(lines, from, (line) => isStack(line) || !!boundary?.test(line), from + MAX_MESSAGE_LINES);
  return isStack(lines[at]) ? at : undefined;
}

function isFrame(line: string): boolean {
  return FRAME.test(line);
}

function parseFrame(text: string): Frame | undefined {
  const { owner, method = "", file, line } = FRAME.exec(text)?.groups ?? {};
  if (!owner) return undefined;
  const packages = owner.split(".");
  const className = packages.pop() ?? "";
  const isLibrary = GENERATED_CLASS.test(className) || LIBRARY_PREFIXES.some((prefix) => owner.startsWith(prefix));
  const place = { line: file && line, folder: packages.join("/") || undefined, name: toSourceName(className, method) };
  // Without debug information there is no file name, so the class's name is used.
  return toFrame({ ...place, file: file ?? `${className.split("$")[0]}.java` }, isLibrary);
}

/** `total`, from `lambda$total$0`, `total$lambda$0`, `$anonfun$total$1` or `Cart$total$1.invoke`. */
function toSourceName(className: string, method: string): string | undefined {
  const holder = LAMBDA_ENTRY.test(method) ? LAMBDA_CLASS.exec(className)?.groups?.holder : undefined;
  if (method === "<init>") return "new";
  return holder ?? method.split("$").find((word) => !GENERATED_WORD.test(word));
}
