import * as z from "zod";
import type { FittedRecall } from "../core/memory/lookup.ts";
import type { DebugRequest } from "./request.ts";

const SEVERITIES = ["fatal", "error", "warning"] as const;

/** The first that fits the headline. */
const CATEGORIES: [category: string, pattern: RegExp][] = [
  ["module", /No module named|Cannot find (?:module|package)|ImportError|export named|ES module|outside a module/],
  ["dependency", /ERESOLVE|lock ?file|package-lock/i],
  ["syntax", /SyntaxError|IndentationError|[Ss]yntax error|ParseError/],
  ["reference", /ReferenceError|NameError|UnboundLocal|undefined: |cannot find (?:name|symbol|value)|undeclared/i],
  ["type", /TypeError|AttributeError|NullPointer|NullReference|nil pointer|mismatched types|^TS\d/],
  ["assertion", /Assertion|expect\(|assert/],
  ["permission", /EACCES|EPERM|[Pp]ermission|Access is denied|not allowed/],
  ["network", /ECONN|EADDR|ETIMEDOUT|ENOTFOUND|net::|[Cc]onnection|fetch failed|status (?:of )?[45]\d\d|CORS/],
  ["filesystem", /ENOENT|ENOSPC|No such file|No space left/],
  ["command", /not found$|command not found|is not recognized/],
  ["panic", /^panic|Segmentation fault|SIG[A-Z]+|out of memory/i],
  ["visual", /\b(?:overlap|misalign|overflow(?:s|ing)|layout|css|z-index|flicker|cut off|invisible|off-?screen)/i],
];

/** Read from the error's text alone: a repository may hold many frameworks that took no part. */
const FRAMEWORKS: [name: string, pattern: RegExp][] = [
  ["playwright", /playwright|locator\.\w+: /],
  ["tauri", /\btauri\b|Permissions associated with this command/i],
  ["next", /node_modules\/next\/|\.next\//],
  ["react", /react-dom|React Hook|Minified React error/],
  ["vue", /\[Vue warn\]|node_modules\/@vue\//],
  ["angular", /@angular\/|\bNG\d{4}\b/],
  ["express", /node_modules\/express\//],
  ["django", /[\\/]django[\\/]|\bdjango\.\w/],
  ["fastapi", /[\\/](?:fastapi|starlette)[\\/]/],
  ["flask", /[\\/](?:flask|werkzeug)[\\/]/],
  ["rails", /Action(?:Controller|View)::|ActiveRecord::/],
  ["spring", /org\.springframework/],
  ["laravel", /Illuminate\\/],
  ["vitest", /\bvitest\b|^ RUN {2}v\d/m],
  ["jest", /node_modules\/@?jest|^Test Suites: /m],
  ["pytest", /\bpytest\b|^=+ FAILURES =+$|^FAILED \S+::/m],
];

export const Classification = z.object({
  type: z.string().optional(),
  category: z.string(),
  severity: z.enum(SEVERITIES),
  framework: z.string().optional(),
});
export type Classification = z.infer<typeof Classification>;

export const Triage = z.object({ level: z.enum(["trivial", "medium", "complex"]), explanation: z.string() });
export type Triage = z.infer<typeof Triage>;

const TIMING = /deadlock|race\b|flaky|intermittent|sometimes|timed? ?out|leak|hang(?:s|ing)\b/i;

/** Whether the code ran and a check of its result failed. What is installed seldom explains that. */
export function isAssertion({ headline, chain, testName }: DebugRequest): boolean {
  const types = chain.flatMap(({ type }) => type ?? []);
  if (types.some((type) => !/Assert|Comparison|Expectation|^(?:Error|Failed)$/.test(type))) return false;
  if (types.some((type) => type !== "Error")) return true;
  // jest, tape and go test give no type.
  const [category] = CATEGORIES.find(([, pattern]) => pattern.test(headline)) ?? [];
  return category === "assertion" || (category === undefined && testName !== undefined && types.length === 0);
}

export function classify({ headline, text, chain, locations }: DebugRequest): Classification {
  const type = chain[0]?.type;
  const hasTrace = type !== undefined || locations.length > 0;
  const [category = hasTrace ? "runtime" : "behaviour"] =
    CATEGORIES.find(([, pattern]) => pattern.test(headline)) ?? [];
  const isWarning = /^\S*warning\b/i.test(headline);
  return {
    type,
    category,
    severity: category === "panic" ? "fatal" : isWarning ? "warning" : "error",
    framework: FRAMEWORKS.find(([, pattern]) => pattern.test(text))?.[0],
  };
}

/** How hard an error looks. `isSettled` says that memory or a rule has answered it. */
export function triage(request: DebugRequest, recall: FittedRecall, isSettled: boolean): Triage {
  if (isSettled)
    return { level: "trivial", explanation: recall.trusted ? "A confirmed fix is stored." : "A rule found the cause." };
  const files = new Set(request.locations.map(({ file }) => file)).size;
  const reasons = [
    files === 0 && "it names no line of the project's",
    files >= 3 && `its trace crosses ${files} of the project's files`,
    request.chain.length > 1 && "one error led to another",
    TIMING.test(request.headline) && "it depends on timing",
    recall.avoid.length > 0 && "a fix for it has failed",
    recall.wrongCauses.length > 0 && "an earlier diagnosis was wrong",
  ].filter(Boolean);
  if (reasons.length > 0)
    return { level: "complex", explanation: `No rule settles it, and ${reasons.join(", and ")}.` };
  return { level: "medium", explanation: "No rule settles it, but it names the line that failed." };
}
