import type { Change } from "../../core/fixes/change.ts";
import type { PathFact } from "../../core/protocol/evidence.ts";
import { baseName, parentFolder, pathFrom } from "../../core/text/posix-path.ts";
import { type Facts, listLines, replaceAt } from "./facts.ts";
import { installDependencies } from "./installing.ts";
import { explainNearName, explainNotWritten } from "./misspelling.ts";
import { CERTAIN, type Explanation, LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";

const WRITES = /["'][wax]b?\+?["']|write|dump|save|append|create|to_csv|output|>\s*\S+$/i;

const missingPath: Rule = {
  matches: [
    /ENOENT: no such file or directory, \w+ '(?<path>[^']+)'/,
    /(?:No such file or directory:|can't open file) '(?<path>[^']+)'/,
    /Cannot find module '(?<path>(?:\/|[A-Z]:)[^']+)'$/,
    /(?:NoSuchFile|FileNotFound)Exception: (?<path>\S+)/,
    /(?:^|open |: )(?<path>[\w./-]*[./][\w.-]+): (?:no such file or directory|not found)/i,
    /cannot open (?<path>\S+): No such file/,
  ],
  asks: (group) => ({
    paths: [group("path")],
    literals: [baseName(group("path")), baseName(parentFolder(group("path")))],
  }),
  explain: (group, facts) => explainMissing(facts.path(group("path")), facts),
};

/** Rust's error does not say which file it was. */
const unnamedMissingPath: Rule = {
  matches: [/Os \{ code: [23], kind: NotFound/],
  asks: () => ({ quotedPaths: true }),
  explain(_, facts) {
    const missing = facts.evidence.paths?.filter(({ kind }) => kind === "missing") ?? [];
    return explainMissing(
      missing.find(({ asked }) => facts.line.includes(asked)) ?? (missing.length === 1 ? missing[0] : undefined),
      facts,
    );
  },
};

const permission: Rule = {
  matches: [
    /(?:EACCES|EPERM): [^']*'(?<path>[^']+)'/,
    /spawn(?:Sync)? (?<path>\S+) EACCES/,
    /Permission denied: (?:\w+Path\()?'(?<path>[^']+)'/,
    /(?<path>[^\s:']+)'?: [Pp]ermission denied/,
  ],
  asks: (group) => ({ paths: [group("path")] }),
  explain(group, facts) {
    const fact = facts.path(group("path"));
    if (/\/(?:usr\/(?:local\/)?lib|opt\/homebrew\/lib)\/(?:node_modules|python)/.test(group("path"))) {
      return toExplanation("The install goes to a folder that belongs to the system, not to this user.", {
        text: "Install into the project instead (a dependency run through npx, or a virtualenv). Using sudo would leave files that only root can change.",
        confidence: LIKELY,
      });
    }
    if (fact?.kind !== "file") return undefined;
    const mode = !fact.isReadable
      ? "r"
      : /open|mkdir|unlink/.test(facts.request.headline) || WRITES.test(facts.line)
        ? !fact.isWritable && "w"
        : !fact.isExecutable && "x";
    if (!mode) return undefined;
    const lack = {
      r: "this user may not read it",
      w: "this user may not write to it",
      x: "has no execute bit, and is run as a program",
    }[mode];
    return toExplanation(`${fact.path} exists, but ${lack}.`, {
      text:
        mode === "x"
          ? "Make it executable, and commit that mode."
          : "Give yourself that right. If another user owns it, use chown.",
      command: `chmod ${mode === "x" ? "+x" : `u+${mode}`} ${facts.toArgument(fact.path)}`,
      confidence: mode === "x" ? CERTAIN : LIKELY,
    });
  },
};

const watcherLimit: Rule = {
  matches: [/ENOSPC: System limit for number of file watchers/, /inotify watch limit reached/],
  explain: () =>
    toExplanation(
      "The disk is not full: Linux has run out of inotify watches, usually because node_modules or build output is being watched.",
      { text: "Leave those folders out of the watcher, or close other watchers.", confidence: LIKELY },
      { text: "Or raise the limit.", command: "sudo sysctl fs.inotify.max_user_watches=524288", confidence: POSSIBLE },
    ),
};

const fullDisk: Rule = {
  matches: [/no space left on device|not enough space on the disk|Disk quota exceeded/i],
  explain: (_, facts) =>
    toExplanation(
      `The disk that ${facts.source ? `${facts.place} writes` : "it writes"} to is full, or out of inodes. The code is not at fault, and that disk need not be the project's.`,
      {
        text: "Find which file system is full, then free space on it or write somewhere else. In a container, look at /tmp, /dev/shm and Docker's own disk.",
        command: "df -h; df -i",
        confidence: LIKELY,
      },
    ),
};

export const FILE_RULES = [missingPath, unnamedMissingPath, permission, watcherLimit, fullDisk];

function explainMissing(fact: PathFact | undefined, facts: Facts): Explanation | undefined {
  if (fact?.kind !== "missing") return undefined;
  const { path, namesakes = [], existingFolder = "" } = fact;
  if (/(?:^|\/)node_modules\//.test(path)) return explainMissingInPackage(fact, facts);

  const near = fact.misspeltFrom ? facts.spelling.comparePaths(path, fact.misspeltFrom) : undefined;
  const misspeltFrom = near?.difference === "different" ? undefined : near?.existing;
  const isWrite = WRITES.test(facts.line.replace(baseName(path), ""));
  if (isWrite && existingFolder !== parentFolder(path) && !misspeltFrom) {
    const cause = `${facts.place} writes to ${path}, but the folder ${parentFolder(path)} does not exist, and writing does not create it.`;
    return toExplanation(cause, {
      text: "Create the folder in the code before writing, or by hand.",
      command: `mkdir -p ${facts.toArgument(parentFolder(path))}`,
      confidence: LIKELY,
    });
  }
  // If the project itself writes this file, the cause is the order in which things ran, and not a misspelling.
  if (facts.mentions(baseName(path)).some(({ text }) => WRITES.test(text.replace(baseName(path), ""))))
    return undefined;

  if (near && misspeltFrom) {
    const [wrong, right] = [path, misspeltFrom].map((each) => each.split("/"));
    const changes = (wrong ?? []).flatMap((name, depth) =>
      name === right?.[depth] ? [] : respellMentions(name, right?.[depth] ?? "", facts),
    );
    const asSlip = toExplanation(`${path} is a misspelling: the real one is ${misspeltFrom}.`, {
      text: `Use ${misspeltFrom}.`,
      changes,
      confidence: facts.mentions(baseName(path)).length > 1 ? POSSIBLE : LIKELY,
    });
    return explainNearName(near, asSlip);
  }
  const [only, another] = namesakes.filter((other) => baseName(other).includes("."));
  if (!only || another) return near && explainNotWritten(near);
  const changes = respellMentions(fact.asked, pathFrom(facts.cwd, only), facts);
  const isRelative = !fact.asked.startsWith("/");
  const asMoved = toExplanation(
    `The file is at ${only}, not at ${path}${isRelative ? ". A relative path starts from the working folder, not from the file that holds it" : ""}.`,
    {
      text: `Use ${pathFrom(facts.cwd, only)}, or build the path from the source file's own folder.`,
      changes,
      confidence: changes.length > 0 ? LIKELY : POSSIBLE,
    },
  );
  return explainNearName(facts.spelling.comparePaths(path, only), asMoved);
}

/** Corrects the misspelling on each line that is known to have it. */
function respellMentions(wrong: string, right: string, facts: Facts): Change[] {
  const isQuoted = (text: string): boolean => ['"', "'", "/", "`"].some((mark) => text.includes(mark + wrong));
  const mentions = facts
    .mentions(baseName(wrong))
    .filter(({ text }) => text.includes(wrong) && (wrong.includes(".") || isQuoted(text)));
  return (mentions.length > 0 ? mentions : listLines(facts.source).filter(({ text }) => isQuoted(text))).map((at) =>
    replaceAt(at, wrong, right),
  );
}

function explainMissingInPackage({ path, existingFolder = "" }: PathFact, facts: Facts): Explanation | undefined {
  const [manifest] = facts.manifests("npm");
  if (/node_modules\/(?:@[^/]+\/)?[^@.]/.test(existingFolder)) {
    const cause = `The package is installed, but has no ${pathFrom(existingFolder, path)}: the path is right only as far as ${existingFolder}.`;
    return toExplanation(cause, {
      text: "See what that folder holds before reinstalling. The file has probably moved in this version.",
      command: `ls ${facts.toArgument(existingFolder)}`,
      confidence: LIKELY,
    });
  }
  const cause = `${path} is not installed: the path exists only as far as ${existingFolder || "the project's root"}.`;
  return manifest && toExplanation(cause, installDependencies(manifest.path, LIKELY, facts));
}
