const KINDS = ["neutral", "name", "filter", "varying", "condition", "coverage", "noVerdict", "unclear"] as const;

/**
 * - `neutral` changes neither which tests run nor how they end.
 * - `name` chooses tests by name, and `filter` leaves some out in any other way.
 * - `varying` chooses by what has changed or failed, so that two runs with it need not run the same tests.
 * - `condition` can decide whether a test passes, as a time limit does.
 * - `coverage` can fail a run for being partial.
 * - `noVerdict` reports passes without checking, as a dry run or an update of snapshots does.
 * - `unclear` changes how the words after it are read.
 */
type Kind = (typeof KINDS)[number];

/** Options of each kind, separated by spaces. `-t=` takes a value, and `--cov?` may. */
export type OptionTable = Partial<Record<Kind, string>> & { hasSingleDashWords?: boolean };

export interface Option {
  flag: string;
  value: string | undefined;
  kind: Kind | "unknown";
}

export interface Arguments {
  args: string[];
  options: Option[];
  operands: string[];
  /** The index in `args` of each operand. */
  operandIndexes: number[];
  /** Some word could be either an operand or the value of an option. */
  isAmbiguous: boolean;
}

interface Entry {
  kind: Option["kind"];
  takes: "nothing" | "value" | "maybe";
}

const UNKNOWN: Entry = { kind: "unknown", takes: "maybe" };

/** `util.parseArgs` cannot be used: it supports neither optional values nor Go's `-run`. */
export function parseArguments(args: string[], table: OptionTable): Arguments {
  const entries = indexTable(table);
  const parsed: Arguments = { args, options: [], operands: [], operandIndexes: [], isAmbiguous: false };
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    if (!word.startsWith("-")) {
      parsed.operands.push(word);
      parsed.operandIndexes.push(at);
      continue;
    }
    for (const [flag, attached] of splitFlags(word, entries, table)) {
      const { kind, takes } = entries.get(flag) ?? UNKNOWN;
      const isBeforeWord = args[at + 1]?.startsWith("-") === false;
      const takesNext = attached === undefined && (takes === "value" || (takes === "maybe" && isBeforeWord));
      parsed.options.push({ flag, kind, value: takesNext ? args[++at] : attached });
      if (kind === "unclear" || (kind === "unknown" && takesNext)) parsed.isAmbiguous = true;
    }
  }
  return parsed;
}

export function listOptions({ options }: Arguments, ...kinds: Option["kind"][]): Option[] {
  return options.filter(({ kind }) => kinds.includes(kind));
}

export function listOptionValues({ options }: Arguments, ...flags: string[]): string[] {
  return options.filter(({ flag }) => flags.includes(flag)).map(({ value }) => value ?? "");
}

export function hasOption(run: Arguments, ...flags: string[]): boolean {
  return listOptionValues(run, ...flags).length > 0;
}

function indexTable(table: OptionTable): Map<string, Entry> {
  const entries = new Map<string, Entry>([["--", { kind: "unclear", takes: "nothing" }]]);
  for (const kind of KINDS) {
    for (const word of table[kind]?.trim().split(/\s+/) ?? []) {
      const takes = word.endsWith("=") ? "value" : word.endsWith("?") ? "maybe" : "nothing";
      entries.set(word.replace(/[=?]$/, ""), { kind, takes });
    }
  }
  return entries;
}

/** `-xvk=a` is `-x`, `-v`, and `-k` with `a`. */
function splitFlags(word: string, entries: Map<string, Entry>, table: OptionTable): [string, string | undefined][] {
  if (word.startsWith("--") || table.hasSingleDashWords) {
    const [name = "", ...value] = word.split("=");
    const flag = table.hasSingleDashWords ? name.replace(/^--(?=.)/, "-") : name;
    return [[flag, value.length > 0 ? value.join("=") : undefined]];
  }
  const flags: [string, string | undefined][] = [];
  for (let at = 1; at < word.length; at++) {
    const flag = `-${word[at]}`;
    if (entries.get(flag)?.takes !== "nothing")
      return [...flags, [flag, word.slice(at + 1).replace(/^=/, "") || undefined]];
    flags.push([flag, undefined]);
  }
  return flags;
}
