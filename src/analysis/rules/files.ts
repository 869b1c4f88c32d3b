import type { Change } from "../../core/fixes/change.ts";
import type { PathFact } from "../../core/protocol/evidence.ts";
import { baseName, folderOf, pathFrom } from "../../core/text/posix-path.ts";
import { type Facts, linesIn, replacingAt } from "./facts.ts";
import { installDependencies } from "./installing.ts";
import { notWritten, offerNear } from "./misspelling.ts";
import { CERTAIN, type Finding, finding, LIKELY, POSSIBLE, type Rule } from "./rule.ts";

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
  asks: (clue) => ({ paths: [clue("path")], literals: [baseName(clue("path")), baseName(folderOf(clue("path")))] }),
  explain: (clue, facts) => explainMissing(facts.path(clue("path")), facts),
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
  asks: (clue) => ({ paths: [clue("path")] }),
  explain(clue, facts) {
    const fact = facts.path(clue("path"));
    if (/\/(?:usr\/(?:local\/)?lib|opt\/homebrew\/lib)\/(?:node_modules|python)/.test(clue("path"))) {
      return finding("The install goes to a folder that belongs to the system, not to this user.", {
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
    return finding(`${fact.path} exists, but ${lack}.`, {
      text:
        mode === "x"
          ? "Make it executable, and commit that mode."
          : "Give yourself that right. If another user owns it, use chown.",
      command: `chmod ${mode === "x" ? "+x" : `u+${mode}`} ${facts.argument(fact.path)}`,
      confidence: mode === "x" ? CERTAIN : LIKELY,
    });
  },
};

const watcherLimit: Rule = {
  matches: [/ENOSPC: System limit for number of file watchers/, /inotify watch limit reached/],
  explain: () =>
    finding(
      "The disk is not full: Linux has run out of inotify watches, usually because node_modules or build output is being watched.",
      { text: "Leave those folders out of the watcher, or close other watchers.", confidence: LIKELY },
      { text: "Or raise the limit.", command: "sudo sysctl fs.inotify.max_user_watches=524288", confidence: POSSIBLE },
    ),
};

const fullDisk: Rule = {
  matches: [/no space left on device|not enough space on the disk|Disk quota exceeded/i],
  explain: (_, facts) =>
    finding(
      `The disk that ${facts.source ? `${facts.place} writes` : "it writes"} to is full, or out of inodes. The code is not at fault, and that disk need not be the project's.`,
      {
        text: "Find which file system is full, then free space on it or write somewhere else. In a container, look at /tmp, /dev/shm and Docker's own disk.",
        command: "df -h; df -i",
        confidence: LIKELY,
      },
    ),
};

export const FILE_RULES = [missingPath, unnamedMissingPath, permission, watcherLimit, fullDisk];

function explainMissing(fact: PathFact | undefined, facts: Facts): Finding | undefined {
  if (fact?.kind !== "missing") return undefined;
  const { path, namesakes = [], existingFolder = "" } = fact;
  if (/(?:^|\/)node_modules\//.test(path)) return underNodeModules(fact, facts);

  const near = fact.misspeltFrom ? facts.spelling.comparePaths(path, fact.misspeltFrom) : undefined;
  const misspeltFrom = near?.difference === "different" ? undefined : near?.existing;
  const isWrite = WRITES.test(facts.line.replace(baseName(path), ""));
  if (isWrite && existingFolder !== folderOf(path) && !misspeltFrom) {
    return finding(
      `${facts.place} writes to ${path}, but the folder ${folderOf(path)} does not exist, and writing does not create it.`,
      {
        text: "Create the folder in the code before writing, or by hand.",
        command: `mkdir -p ${facts.argument(folderOf(path))}`,
        confidence: LIKELY,
      },
    );
  }
  // A file that the project itself writes is missing because of when things ran, whatever it resembles.
  if (facts.mentions(baseName(path)).some(({ text }) => WRITES.test(text.replace(baseName(path), ""))))
    return undefined;

  if (near && misspeltFrom) {
    const [wrong, right] = [path, misspeltFrom].map((each) => each.split("/"));
    const changes = (wrong ?? []).flatMap((name, depth) =>
      name === right?.[depth] ? [] : respelling(name, right?.[depth] ?? "", facts),
    );
    const asSlip = finding(`${path} is a misspelling: the real one is ${misspeltFrom}.`, {
      text: `Use ${misspeltFrom}.`,
      changes,
      confidence: facts.mentions(baseName(path)).length > 1 ? POSSIBLE : LIKELY,
    });
    return offerNear(near, asSlip);
  }
  const [only, another] = namesakes.filter((other) => baseName(other).includes("."));
  if (!only || another) return near && notWritten(near);
  const changes = respelling(fact.asked, pathFrom(facts.cwd, only), facts);
  const isRelative = !fact.asked.startsWith("/");
  const asMoved = finding(
    `The file is at ${only}, not at ${path}${isRelative ? ". A relative path starts from the working folder, not from the file that holds it" : ""}.`,
    {
      text: `Use ${pathFrom(facts.cwd, only)}, or build the path from the source file's own folder.`,
      changes,
      confidence: changes.length > 0 ? LIKELY : POSSIBLE,
    },
  );
  return offerNear(facts.spelling.comparePaths(path, only), asMoved);
}

/** Changes each line that is known to spell it so. */
function respelling(wrong: string, right: string, facts: Facts): Change[] {
  const isQuoted = (text: string): boolean => ['"', "'", "/", "`"].some((mark) => text.includes(mark + wrong));
  const mentions = facts
    .mentions(baseName(wrong))
    .filter(({ text }) => text.includes(wrong) && (wrong.includes(".") || isQuoted(text)));
  return (mentions.length > 0 ? mentions : linesIn(facts.source).filter(({ text }) => isQuoted(text))).map((at) =>
    replacingAt(at, wrong, right),
  );
}

function underNodeModules({ path, existingFolder = "" }: PathFact, facts: Facts): Finding | undefined {
  const [manifest] = facts.manifests("npm");
  if (/node_modules\/(?:@[^/]+\/)?[^@.]/.test(existingFolder)) {
    return finding(
      `The package is installed, but has no ${pathFrom(existingFolder, path)}: the path is right only as far as ${existingFolder}.`,
      {
        text: "See what that folder holds before reinstalling. The file has probably moved in this version.",
        command: `ls ${facts.argument(existingFolder)}`,
        confidence: LIKELY,
      },
    );
  }
  const cause = `${path} is not installed: the path exists only as far as ${existingFolder || "the project's root"}.`;
  return manifest && finding(cause, installDependencies(manifest.path, LIKELY, facts));
}
