import type { Finding } from "../formats/format.ts";
import { isTestFile } from "../paths/file-kinds.ts";
import { baseName, isAbsolute, parentFolder } from "../paths/plain-path.ts";
import type { SignaturePart } from "../recognition.ts";
import { type Frame, isOwn } from "../thrown.ts";
import { hasOnlyStockWords, hasRareValues, isAssertion } from "./assertion.ts";
import { isMinified, isMinifiedName, MINIFIED_WORDING, toStableName } from "./bundles.ts";
import { maskVolatileText, normaliseAssertion, normaliseMessage, normaliseText } from "./normalise.ts";

/** Runners cut long lines of code to the terminal's width. */
const STATEMENT_LENGTH = 60;
const ANONYMOUS = /^(?:<.*>|require|eval|anonymous)?$/;
/** As V8 names a method. The runtime's own receivers say only how a function was called. */
const CLASS =
  /^(?!(?:Object|Module|Function|Proxy|Array|Timeout|Immediate|Context|Test\w*|Suite|Server|Socket|\w*Emitter|\w*Stream)\.)(?<name>[A-Z]\w*)\.\w+$/;
const NAMES_SOMETHING = /'[^']*[A-Za-z]{2}[^']*'/;
/** It quotes names, but only the language's own, and one function can hold many values that are None. */
const ABOUT_A_BUILT_IN = /'(?:NoneType|str|int|float|list|dict|tuple)'/;
const TIMEOUT = /Timeout|TimedOut/;
/** The end of a longer statement, which is the same above many checks. */
const ONLY_BRACKETS = /^[\s)\]},;]+$/;
const RAISES = /^(?:raise|throw)\b/;

/** Every field that could distinguish this error from another, each marked with whether it counts in the signature. */
export function buildSignatureParts(finding: Finding): SignaturePart[] {
  const { chain, testName, kind, language, isPathAsTyped, isFolderHidden, signsColumn } = finding;
  const [error] = chain;
  const root = chain.at(-1) ?? error;
  const frames = chain.toReversed().flatMap((thrown) => thrown.frames.filter((frame) => !frame.isOptional));
  const files = frames.map((frame) => frame.file);
  const own = frames.filter(isOwn);
  const [site] = own;
  const isInBundle = site !== undefined && isMinified(site);
  const wording = [...(finding.wording ?? []), ...(isInBundle ? MINIFIED_WORDING : [])];
  const failedInTest = site ? isTestFile(site.file) && (kind === "test" || isAssertion(root)) : kind === "test";
  // A timeout is thrown from the code that waited, whatever it waited for, so only the test's name identifies it.
  const isTimedOut = kind === "test" && TIMEOUT.test(root.type ?? "");
  const isCheck = failedInTest && isAssertion(root);
  const message = (isCheck ? normaliseAssertion : normaliseMessage)(root.message, files, wording);
  const wrappers = chain.slice(0, -1).map((thrown) => normaliseMessage(thrown.message, files, wording));

  const [thrower, caller] = listFunctionNames(
    own.filter((frame) => !((kind === "test" || isCheck) && isTestFile(frame.file))),
  );
  const isStockCheck = isCheck && hasOnlyStockWords(message);
  // With a generic message, the numbers in the code are kept: only they distinguish two checks, or two rows of a table
  // test.
  const normalise = isStockCheck ? maskVolatileText : normaliseText;
  const quote = (code = ""): string => normalise(code.slice(0, STATEMENT_LENGTH));
  const statement = quote(site?.statement);
  const isVague = (!NAMES_SOMETHING.test(message) || ABOUT_A_BUILT_IN.test(message)) && !RAISES.test(statement);
  // Some reporters print no line of code. With rare values, the column is enough in its place.
  const isIdentifiedByValues = isCheck && site?.column !== undefined && hasRareValues(message);
  // Several runners show no code around a check, and `pytest --tb=line` none around an exception.
  const isUnderBrackets = ONLY_BRACKETS.test(site?.previous ?? "");
  const isIdentifiedByLine = isStockCheck
    ? isUnderBrackets || (language === "javascript" && statement === "") || (language === "python" && !site?.previous)
    : language === "python" && kind === "test" && statement === "" && isVague && !isCheck;
  const ownFiles = own.map((frame) => frame.file);
  // Merging two bugs gives out a wrong fix, while a bug that is split in two is still found as similar. So a folder
  // that depends on how the path was typed is left out only for a single location, and not for a stack.
  const isFolderUnreliable = isFolderHidden === true || (isPathAsTyped === true && !thrower);
  const file = site && identifyFile(site, ownFiles, isFolderUnreliable);
  const className = isFolderHidden || failedInTest || isInBundle ? "" : CLASS.exec(site?.function ?? "")?.groups?.name;
  const previous = isStockCheck && !isUnderBrackets ? quote(site?.previous) : "";
  const column = isIdentifiedByValues || (signsColumn && isVague && !thrower) ? site?.column?.toString() : "";

  return [
    root.type === "Error"
      ? ignorePart("type", root.type, "some tools leave the plain type out")
      : countPart("type", root.type?.split(".").at(-1), "the kind of the root cause"),
    countPart("message", message, "what the root cause says, less ids, times, counts and machine paths"),
    countPart("wrapper", [...new Set(wrappers)].join(" ← "), "what the root cause was reported as"),
    countPart("file", file, "the innermost file of the project's own"),
    countPart("function", thrower, "the innermost named function of the project's own"),
    countPart("class", className, "two classes in one file can have methods of one name"),
    countPart("caller", caller, "a shared helper fails in the same words for each caller's bug"),
    (failedInTest || isVague) && !isIdentifiedByValues
      ? countPart("statement", statement, "the message alone does not say which line failed")
      : ignorePart("statement", statement, "the message says enough, and an edit to the line is not a new bug"),
    failedInTest || isTimedOut
      ? countPart("test", normalise(testName?.replaceAll(" > ", " ") ?? ""), "the test itself failed, or timed out")
      : ignorePart("test", testName, "many tests can reach one bug"),
    countPart("previous", previous, "a test can make the very same check twice"),
    countPart("call", isStockCheck ? describeCall(own) : "", "a test's helper fails in the same words for each call"),
    countPart("column", column, "nothing else tells two places in the file apart"),
    isIdentifiedByLine
      ? countPart("line", (site ?? frames[0])?.line?.toString(), "nothing else tells two checks in the test apart")
      : ignorePart("line", site?.line?.toString(), "lines move with every edit"),
  ].filter((part) => part.value !== "");
}

/** Where the test called the helper whose check failed: the line of code, or its number if the code is not shown. */
function describeCall([site, ...callers]: readonly Frame[]): string | undefined {
  const call = callers.findLast(({ file }) => isTestFile(file));
  if (!call || (call.file === site?.file && call.line === site.line)) return undefined;
  return call.statement ? maskVolatileText(call.statement.slice(0, STATEMENT_LENGTH)) : call.line?.toString();
}

/** Without receivers and modifiers (`Object.`, `async`), which differ between runtimes. */
function listFunctionNames(frames: readonly Frame[]): string[] {
  const names = frames.flatMap((frame) => {
    const name = frame.function?.split(/[. ]/).at(-1) ?? "";
    return ANONYMOUS.test(name) || isMinifiedName(name, frame) ? [] : name;
  });
  return [...new Set(names)];
}

function countPart(name: string, value: string | undefined, why: string): SignaturePart {
  return { name, value: value ?? "", counted: true, why };
}

function ignorePart(name: string, value: string | undefined, why: string): SignaturePart {
  return { name, value: value ?? "", counted: false, why };
}

/** Folders that say nothing about a file, and that one tool shows where another does not. */
const CONVENTIONAL = /^(?:src|lib|app|bin|scripts?|dist|build|out|tests?|spec|t|__tests__|\.{0,2})$/;

/** File names that a project repeats in many folders. */
const COMMON_FILE_NAME =
  /^(?:(?:index|route|page|mod|lib|__init__)\.\w+|meson\.build|CMakeLists\.txt|Makefile|BUILD|.+\.po)$/;
const IN_A_WORKSPACE = /(?:^|\/)(?:packages|apps|crates)\/(?<member>[^/]+)\/(?:src|lib)\/[^/]+$/;
/** Folders that occur inside a project. Directly under a home folder, the same names hold whole projects. */
const IN_A_PACKAGE =
  /(?<!^\/(?:home|Users|builds)\/[^/]{1,64})(?:^|\/)(?:internal|pkg|cmd|controllers|models|views|components|routes|features|src\/(?:main|test)\/\w+\/[^/]+)\/|(?:^|\/)lib\/[A-Z]\w*\/.*\.pm$/;
/** A `src` folder that is inside a project, unlike `~/src` or `/usr/src`, where people keep checkouts. */
const UNDER_SOURCES = /(?<!^\/usr|^(?:\w:)?\/(?:home|Users)\/[^/]{1,64}|^\/root|\/(?:go|dev|local)|^)\/src\/.+\//;

/**
 * A name for a file that is the same in every checkout. Its folder is included only when the text
 * shows it to be inside the project, since otherwise it could be the checkout's own name.
 * `isFolderUnreliable` says that another run may well spell the path without showing that.
 */
function identifyFile(
  { file, folder: implied }: Frame,
  otherFiles: readonly string[],
  isFolderUnreliable: boolean,
): string {
  const name = toStableName(file);
  const isCommonName = COMMON_FILE_NAME.test(name);
  const member = isCommonName ? IN_A_WORKSPACE.exec(file)?.groups?.member : undefined;
  if (member) return `${member}/${name}`;

  const folder = baseName(implied ?? parentFolder(file));
  const isShown =
    implied !== undefined ||
    IN_A_PACKAGE.test(file) ||
    (isCommonName && UNDER_SOURCES.test(file)) ||
    ((isCommonName || !isFolderUnreliable) && isFolderInProject(file, otherFiles));
  return isShown && !CONVENTIONAL.test(folder) ? `${folder}/${name}` : name;
}

function isFolderInProject(file: string, otherFiles: readonly string[]): boolean {
  if (!isAbsolute(file)) return !file.startsWith("../");
  const top = /^(?:\w:)?\/[^/]+\//.exec(file)?.[0] ?? file;
  const folder = `${parentFolder(file)}/`;
  return otherFiles.some((other) => other.startsWith(top) && !other.startsWith(folder));
}
