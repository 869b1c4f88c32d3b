import type { Finding } from "../formats/format.ts";
import { isOwn } from "../frame.ts";
import { isTestFile } from "../paths/file-kinds.ts";
import type { Frame, SignaturePart } from "../recognition.ts";
import { hasOnlyStockWords, hasRareValues, isAssertion } from "./assertion.ts";
import { isMinified, isMinifiedName, MINIFIED_WORDING } from "./bundles.ts";
import { fileIdentity } from "./file-identity.ts";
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

/** Everything that could tell this error from another, and whether it does. */
export function partsOf(finding: Finding): SignaturePart[] {
  const { chain, testName, kind, language, isPathAsTyped, isFolderHidden, isColumnTelling } = finding;
  const [error] = chain;
  const root = chain.at(-1) ?? error;
  const frames = chain.toReversed().flatMap((thrown) => thrown.frames.filter((frame) => !frame.isOptional));
  const files = frames.map((frame) => frame.file);
  const own = frames.filter(isOwn);
  const [site] = own;
  const isInBundle = site !== undefined && isMinified(site);
  const wording = [...(finding.wording ?? []), ...(isInBundle ? MINIFIED_WORDING : [])];
  const failedInTest = site ? isTestFile(site.file) && (kind === "test" || isAssertion(root)) : kind === "test";
  // It is thrown by whatever waited, which is the same for everything that never came.
  const isTimedOut = kind === "test" && TIMEOUT.test(root.type ?? "");
  const isCheck = failedInTest && isAssertion(root);
  const message = (isCheck ? normaliseAssertion : normaliseMessage)(root.message, files, wording);
  const wrappers = chain.slice(0, -1).map((thrown) => normaliseMessage(thrown.message, files, wording));

  const [thrower, caller] = functionNames(
    own.filter((frame) => !((kind === "test" || isCheck) && isTestFile(frame.file))),
  );
  const isStockCheck = isCheck && hasOnlyStockWords(message);
  // With nothing else to go by, numbers tell one check from the next, and one row of a table of tests from the next.
  const normalise = isStockCheck ? maskVolatileText : normaliseText;
  const quote = (code = ""): string => normalise(code.slice(0, STATEMENT_LENGTH));
  const statement = quote(site?.statement);
  const isVague = (!NAMES_SOMETHING.test(message) || ABOUT_A_BUILT_IN.test(message)) && !RAISES.test(statement);
  // Some reporters print no line of code. With rare values, the column is enough in its place.
  const isToldByValues = isCheck && site?.column !== undefined && hasRareValues(message);
  // Several runners show no code around a check, and `pytest --tb=line` none around an exception.
  const isUnderBrackets = ONLY_BRACKETS.test(site?.previous ?? "");
  const isToldByLine = isStockCheck
    ? isUnderBrackets || (language === "javascript" && statement === "") || (language === "python" && !site?.previous)
    : language === "python" && kind === "test" && statement === "" && isVague && !isCheck;
  const ownFiles = own.map((frame) => frame.file);
  // Merging two bugs hands out a wrong fix, while splitting one still finds it as similar.
  // So a folder that may come and go is doubted only for a lone place, and not in a stack.
  const isFolderDoubtful = isFolderHidden === true || (isPathAsTyped === true && !thrower);
  const file = site && fileIdentity(site, ownFiles, isFolderDoubtful);

  return [
    root.type === "Error"
      ? ignored("type", root.type, "some tools leave the plain type out")
      : counted("type", root.type?.split(".").at(-1), "the kind of the root cause"),
    counted("message", message, "what the root cause says, less ids, times, counts and machine paths"),
    counted("wrapper", [...new Set(wrappers)].join(" ← "), "what the root cause was reported as"),
    counted("file", file, "the innermost file of the project's own"),
    counted("function", thrower, "the innermost named function of the project's own"),
    counted(
      "class",
      isFolderHidden || failedInTest || isInBundle ? "" : CLASS.exec(site?.function ?? "")?.groups?.name,
      "two classes in one file can have methods of one name",
    ),
    counted("caller", caller, "a shared helper fails in the same words for each caller's bug"),
    (failedInTest || isVague) && !isToldByValues
      ? counted("statement", statement, "the message alone does not say which line failed")
      : ignored("statement", statement, "the message says enough, and an edit to the line is not a new bug"),
    failedInTest || isTimedOut
      ? counted("test", normalise(testName?.replaceAll(" > ", " ") ?? ""), "the test itself failed, or timed out")
      : ignored("test", testName, "many tests can reach one bug"),
    counted(
      "previous",
      isStockCheck && !isUnderBrackets ? quote(site?.previous) : "",
      "a test can make the very same check twice",
    ),
    counted("call", isStockCheck ? describeCall(own) : "", "a test's helper fails in the same words for each call"),
    counted(
      "column",
      isToldByValues || (isColumnTelling && isVague && !thrower) ? site?.column?.toString() : "",
      "nothing else tells two places in the file apart",
    ),
    isToldByLine
      ? counted("line", (site ?? frames[0])?.line?.toString(), "nothing else tells two checks in the test apart")
      : ignored("line", site?.line?.toString(), "lines move with every edit"),
  ].filter((part) => part.value !== "");
}

/** Where the test called the helper whose check failed: the line of code, or its number if the code is not shown. */
function describeCall([site, ...callers]: readonly Frame[]): string | undefined {
  const call = callers.findLast(({ file }) => isTestFile(file));
  if (!call || (call.file === site?.file && call.line === site.line)) return undefined;
  return call.statement ? maskVolatileText(call.statement.slice(0, STATEMENT_LENGTH)) : call.line?.toString();
}

/** Without receivers and modifiers (`Object.`, `async`), which differ between runtimes. */
function functionNames(frames: readonly Frame[]): string[] {
  const names = frames.flatMap((frame) => {
    const name = frame.function?.split(/[. ]/).at(-1) ?? "";
    return ANONYMOUS.test(name) || isMinifiedName(name, frame) ? [] : name;
  });
  return [...new Set(names)];
}

function counted(name: string, value: string | undefined, why: string): SignaturePart {
  return { name, value: value ?? "", counted: true, why };
}

function ignored(name: string, value: string | undefined, why: string): SignaturePart {
  return { name, value: value ?? "", counted: false, why };
}
