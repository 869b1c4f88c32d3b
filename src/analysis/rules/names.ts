import type { Outline } from "../../core/protocol/evidence.ts";
import type { NearName } from "../spelling/spelling.ts";
import { type Facts, inserting } from "./facts.ts";
import { misspelling, offerNear } from "./misspelling.ts";
import { CERTAIN, type Finding, finding, LIKELY, POSSIBLE, type Rule } from "./rule.ts";
import { goMembers, javascriptMembers, pythonMembers, standardHome } from "./standard-names.ts";

const undefinedName: Rule = {
  matches: [/ReferenceError: (?<name>[\w$]+) is not defined/, /TS(?:2304|2552): Cannot find name '(?<name>[\w$]+)'/],
  asks: (clue) => ({ names: [clue("name")], npmPackages: [clue("name")] }),
  explain(clue, facts) {
    const [name, { outline }] = [clue("name"), facts];
    // A name that is bound somewhere in the file is out of scope or not yet set, however near another is.
    if (!outline || outline.declared.includes(name) || outline.visible.includes(name)) return undefined;
    return notImported(name, outline, facts) ?? misspeltName(name, outline, facts);
  },
};

/** Python's modules are asked about apart, so that a JavaScript error never starts an interpreter. */
const undefinedPythonName: Rule = {
  ...undefinedName,
  matches: [/NameError: name '(?<name>\w+)' is not defined/],
  asks: (clue) => ({ names: [clue("name")], pythonModules: [clue("name")] }),
};

const misspeltMember: Rule = {
  matches: [
    /AttributeError: (?:type object |module )?'(?<type>[\w.]+)'(?: object)? has no attribute '(?<name>\w+)'/,
    /TypeError: .*\.(?<name>[\w$]+) is not a (?:function|constructor)/,
  ],
  explain(clue, facts) {
    const name = clue("name");
    const defined = facts.members;
    const members = pythonMembers(clue("type")) ?? [...defined, ...(clue("type") ? [] : javascriptMembers())];
    // When something does have this member, the object is not the one that was meant.
    if (members.includes(name) || defined.includes(name)) return undefined;
    const suggested = new RegExp(`attribute '${name}'\\. Did you mean: '(\\w+)'`).exec(facts.request.text)?.[1];
    // Short names lie close together, as `text` and `test` do, unless the type is known or the letters are the same.
    const lettersOf = (word: string): string => [...word.toLowerCase()].sort().join("");
    const isPlausible = (other: string): boolean =>
      clue("type") !== "" || name.length > 5 || defined.includes(other) || lettersOf(other) === lettersOf(name);
    const near = facts.spelling.findNear(name, suggested ? [suggested] : members.filter(isPlausible));
    const changes = near && facts.replacing(`.${name}`, `.${near.existing}`);
    return near && changes && misspelling(near, facts.place, changes);
  },
};

/** A misspelt key or property fails only later, and data may really have it, so this is never more than possible. */
const misspeltKey: Rule = {
  matches: [/KeyError: '(?<key>\w+)'$/, /Cannot read properties of undefined \(reading '(?<read>[\w$]+)'\)/],
  explain(clue, facts) {
    const before = [...facts.line.matchAll(/\.([\w$]+)(?=\.([\w$]+))/g)].find(([, , read]) => read === clue("read"));
    const name = clue("key") || before?.[1];
    const { members } = facts;
    const near = name && !members.includes(name) ? facts.spelling.findNear(name, members) : undefined;
    const changes = near && facts.replacing(near.written, near.existing);
    if (!near || !changes) return undefined;
    const cause = `Nothing that was read sets ${name}. It may be a misspelling of ${near.existing}, which is set.`;
    return offerNear(near, finding(cause, { text: `Use ${near.existing}.`, changes, confidence: POSSIBLE }));
  },
};

const misspeltKeyword: Rule = {
  matches: [/(?<callee>\w+)(?:\.__init__)?\(\) got an unexpected keyword argument '(?<name>\w+)'/],
  explain(clue, facts) {
    const code = facts.excerpts.map(({ lines }) => lines.join("\n")).join("\n");
    const [, parameters = ""] = new RegExp(`(?:def|class) ${clue("callee")}\\b([\\s\\S]{0,400})`).exec(code) ?? [];
    const near = facts.spelling.findNear(clue("name"), parameters.match(/\w+(?=\s*[,:=)])/g) ?? []);
    const changes = near && facts.replacing(`${near.written}=`, `${near.existing}=`);
    if (!near || !changes) return undefined;
    const cause = `${near.written} is a misspelling: the parameter of ${clue("callee")} is ${near.existing}.`;
    return offerNear(near, finding(cause, { text: `Pass ${near.existing}.`, changes, confidence: LIKELY }));
  },
};

/** Go, Java, C#, Kotlin and Ruby, where the relay has only the text to go by. */
const unknownSymbol: Rule = {
  matches: [
    /undefined: (?:(?<owner>\w+)\.)?(?<name>\w+)/,
    /has no field or method (?<name>\w+)\)/,
    /cannot find symbol\nsymbol: +(?:variable|method|class) (?<name>\w+)/,
    /package (?<name>[A-Z]\w+) does not exist/,
    /(?:The name|does not contain a definition for|Unresolved reference:?|undefined reference to) [`']?(?<name>\w+)/,
    /undefined (?:local variable or )?method [`'](?<name>\w+)'(?! for nil)/,
  ],
  asks: (clue) => ({ names: [clue("name")] }),
  explain(clue, facts) {
    const [name, fact, file] = [clue("name"), facts.name(clue("name")), facts.source?.path];
    if (!fact || fact.isDeclared || !file) return undefined;
    const language = file.endsWith(".go") ? "go" : file.endsWith(".java") ? "java" : undefined;
    const home = language && standardHome(language, name);
    if (home !== undefined) {
      const statement = language === "go" ? `import "${home && `${home}/`}${name}"` : `import ${home}.${name};`;
      return finding(`${file} uses ${name} without importing it.`, {
        text: `Add ${statement}`,
        changes: [inserting(file, fact.importLine, statement)],
        confidence: LIKELY,
      });
    }
    const near =
      facts.spelling.findNear(name, goMembers(clue("owner"))) ?? facts.spelling.findNear(name, [fact.nearest]);
    const changes = near && facts.replacing(name, near.existing);
    return near && changes && misspelling(near, facts.place, changes);
  },
};

export const NAME_RULES = [
  undefinedName,
  undefinedPythonName,
  misspeltMember,
  misspeltKey,
  misspeltKeyword,
  unknownSymbol,
];

function misspeltName(name: string, outline: Outline, facts: Facts): Finding | undefined {
  const self = outline.path.endsWith(".py") ? "self" : "this";
  const isMember = facts.source?.lines.some((line) => line.includes(`${self}.${name} =`));
  const near = isMember ? undefined : nearestVisible(name, outline, facts);
  const meant = isMember ? `${self}.${name}` : near?.existing;
  const changes = meant && facts.renaming(outline, name, meant);
  if (!meant || !changes || changes.length === 0) return undefined;
  if (near) return misspelling(near, facts.place, changes);
  return finding(`${name} is a member, and is used without ${self}.`, {
    text: `Use ${meant}.`,
    changes,
    confidence: LIKELY,
  });
}

/** Ordinary words lie near the language's own names, as `data` does `Date`, so those are held to more. */
function nearestVisible(name: string, { visible, declared }: Outline, facts: Facts): NearName | undefined {
  const isPlausible = (other: string): boolean =>
    declared.includes(other) || (other[0] === name[0] && `${other}s` !== name);
  return facts.spelling.findNear(name, visible.filter(isPlausible));
}

function notImported(name: string, outline: Outline, facts: Facts): Finding | undefined {
  const isPython = outline.path.endsWith(".py");
  const own = facts.definition(name);
  const module = facts.package(name);
  const isModule = facts.line.includes(`${name}.`) && (module?.isStandard || module?.installedIn.length);
  // `datetime.now()` is the class, and `datetime.datetime` the module.
  const isClass =
    name === "datetime" && /datetime(?:\(|\.(?:now|utcnow|today|strptime|from\w+|combine)\b)/.test(facts.line);
  const from = own?.specifier ?? (isClass ? name : standardHome(isPython ? "python" : "node", name));
  if (from === undefined && !isModule) return undefined;
  // `count` may be anybody's word, so a slip for a name in scope is likelier than another file's export.
  const near = own?.specifier && /^[a-z]+$/.test(name) && facts.spelling.findNear(name, outline.declared);
  if (near && near.difference !== "different") return undefined;

  const whole = module?.isStandard && !isPython ? `node:${name}` : name;
  const statement = isPython
    ? `${from ? `from ${from} ` : ""}import ${name}`
    : javascriptImport(from ? `{ ${name} }` : name, from ?? whole, outline, facts);
  return finding(`${outline.path} uses ${name} without importing it${own?.specifier ? ` from ${own.path}` : ""}.`, {
    text: `Add ${statement}`,
    changes: [inserting(outline.path, outline.importLine, statement)],
    confidence: own?.specifier || isModule ? CERTAIN : LIKELY,
  });
}

function javascriptImport(binding: string, from: string, outline: Outline, facts: Facts): string {
  const code = facts.source?.lines.join("\n") ?? "";
  const quote = code.split("'").length > code.split('"').length ? "'" : '"';
  const end = /;$/m.test(code) ? ";" : "";
  const isEsm =
    outline.system === "esm" ||
    /\.tsx?$/.test(outline.path) ||
    (!outline.path.endsWith(".cjs") && facts.manifests("npm")[0]?.moduleType === "module");
  return isEsm
    ? `import ${binding} from ${quote}${from}${quote}${end}`
    : `const ${binding} = require(${quote}${from}${quote})${end}`;
}
