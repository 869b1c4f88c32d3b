import { findDistribution, parsePackageName } from "../../core/dependencies/names.ts";
import type { RecognisedError } from "../../core/errors/recognise.ts";
import { baseName, parentFolder } from "../../core/text/posix-path.ts";
import { captureAll, joinPath, type ProjectIndex } from "./project.ts";

/** An error that usually comes and goes with the machine's state, whatever is edited meanwhile. */
export interface OutsideCause {
  /** What a change would mention if it were the fix. */
  subjects: string[];
  /** The module that was not found, as a path with no extension. */
  missing?: string;
}

const MISSING_MODULE: readonly RegExp[] = [
  /(?:Cannot find (?:module|package)|(?:Could not|Can't|Failed to) resolve(?: import)?) ["'](?![A-Z]:)(@?\w[^"']*)["']/,
  /No module named '?([\w.]+)/,
  /(?:no required module provides|module providing|cannot find) package "?([\w./-]+)/,
  /can't find crate for `(\w+)/,
  /cannot load such file -- (\w\S*)/,
];

const ADDRESS =
  /(?::|\bport[ =]|', )(\d{2,5})\b|(?:ENOTFOUND|EAI_AGAIN|lookup|host[= ](?:name )?|:\/\/)[ '"]?(?!localhost|127\.)([\w.-]+)|\b(?!127\.|0\.)(\d+\.\d+\.\d+\.\d+)/gi;
const VARIABLE = /\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b|\b[A-Z]{3,}\b/g;

const CAUSES: readonly { sign: RegExp; subject: RegExp; context?: RegExp; also?: string[] }[] = [
  {
    sign: /\bE(?:CONN(?:REFUSED|RESET|ABORTED)|ADDRINUSE|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH)\b|already in use|connection (?:refused|reset)|no such host|Name or service not known|name resolution|socket hang up/i,
    subject: ADDRESS,
  },
  {
    sign: /timed out|Timeout(?:Error|Exception|Expired)|exceeded timeout|timeout (?:of )?\d|Timeout >|deadline exceeded/i,
    subject: /\b(\d{3,}) ?ms|:(\d{4,5})\b/g,
    also: ["timeout", "testTimeout", "hookTimeout"],
  },
  { sign: /ENOSPC|EDQUOT|EMFILE|No space left|Disk quota exceeded|Too many open files/i, subject: /'([^']+)'/g },
  {
    sign: /command not found|: not found$|\bspawn(?:Sync)? \S+ ENOENT|is not recognized as|executable file not found/m,
    subject:
      /command not found: (\S+)|([^\s:]+): (?:command )?not found(?!:)|spawn(?:Sync)? (\S+)|["']([^"']+)["'](?: is not|: executable)/g,
  },
  {
    sign: /\b[Ee]nv(?:ironment)? ?[Vv]ar|unbound variable|parameter not set|\b[A-Z]+_[A-Z\d_]+\W? (?:is not set|not set|must be set|is required|is missing)|[Mm]issing \W?[A-Z]+_[A-Z]/,
    subject: VARIABLE,
  },
  { sign: /^KeyError: '[A-Z\d_]+'/m, context: /\benviron\b|<frozen os>/, subject: VARIABLE },
];

export function findOutsideCause(error: RecognisedError, project: ProjectIndex): OutsideCause | undefined {
  const causes = error.causes.map(({ type, message }) => `${type}: ${message.split("\n", 1)[0]}`);
  const headlines = [error.headline, ...causes].join("\n");
  const module = MISSING_MODULE.map((pattern) => pattern.exec(headlines)?.[1]).find(Boolean);
  if (module)
    return headlines.includes("No module named") ? describePythonModule(module, project) : describeModule(module);
  const cause = CAUSES.find(({ sign, context }) => sign.test(headlines) && (context?.test(error.excerpt) ?? true));
  return cause && { subjects: [...captureAll(headlines, cause.subject), ...(cause.also ?? [])] };
}

function describeModule(module: string): OutsideCause {
  // Go names a package, and go.mod the module that holds it: a host, an owner and a repository.
  const holder = /^[\w-]+\.[a-z]+\/[^/]+\/[^/]+/.exec(module)?.[0] ?? parsePackageName(module) ?? module;
  return { subjects: [module, holder], missing: module.replace(/\.[cm]?js$/, "") };
}

/** Python names the first missing part of a dotted name. If the project has its parent, installing cannot help. */
function describePythonModule(module: string, project: ProjectIndex): OutsideCause | undefined {
  const missing = module.replaceAll(".", "/");
  const [parent, name] = [parentFolder(missing), baseName(missing)];
  const isInProject =
    project.endingWith(`${parent}/__init__.py`).length > 0 ||
    project.inFolder(joinPath(project.cwd, parent)).length > 0;
  return parent && isInProject ? undefined : { subjects: [module, name, findDistribution(name)], missing };
}
