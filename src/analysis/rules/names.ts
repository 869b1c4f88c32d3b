import type { Outline } from "../../core/protocol/evidence.ts";
import type { NearName } from "../spelling/spelling.ts";
import { type Facts, insertLines } from "./facts.ts";
import { explainMisspeltName, explainNearName } from "./misspelling.ts";
import { CERTAIN, type Explanation, LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";
import { findStandardModule, listGoMembers, listJavascriptMembers, listPythonMembers } from "./standard-names.ts";

const undefinedName: Rule = {
  matches: [/ReferenceError: (?<name>[\w$]+) is not defined/, /TS(?:2304|2552): Cannot find name '(?<name>[\w$]+)'/],
  asks: (group) => ({ names: [group("name")], npmPackages: [group("name")] }),
  explain(group, facts) {
    const [name, { outline }] = [group("name"), facts];
    // A name that is bound somewhere in the file is out of scope or not yet set, however near another is.
    if (!outline || outline.declared.includes(name) || outline.visible.includes(name)) return undefined;
    return explainMissingImport(name, outline, facts) ?? explainNameInScope(name, outline, facts);
  },
};

/** Python's modules are asked about apart, so that a JavaScript error never starts an interpreter. */
const undefinedPythonName: Rule = {
  ...undefinedName,
  matches: [/NameError: name '(?<name>\w+)' is not defined/],
  asks: (group) => ({ names: [group("name")], pythonModules: [group("name")] }),
};

const misspeltMember: Rule = {
  matches: [
    /AttributeError: (?:type object |module )?'(?<type>[\w.]+)'(?: object)? has no attribute '(?<name>\w+)'/,
    /TypeError: .*\.(?<name>[\w$]+) is not a (?:function|constructor)/,
  ],
  explain(group, facts) {
    const name = group("name");
    const defined = facts.members;
    const members = listPythonMembers(group("type")) ?? [...defined, ...(group("type") ? [] : listJavascriptMembers())];
    // When something does have this member, the object is not the one that was meant.
    if (members.includes(name) || defined.includes(name)) return undefined;
    const suggested = new RegExp(`attribute '${name}'\\. Did you mean: '(\\w+)'`).exec(facts.request.text)?.[1];
    // Short names lie close together, as `text` and `test` do, unless the type is known or the letters are the same.
    const sortLetters = (word: string): string => [...word.toLowerCase()].sort().join("");
    const isPlausible = (other: string): boolean =>
      group("type") !== "" || name.length > 5 || defined.includes(other) || sortLetters(other) === sortLetters(name);
    const near = facts.spelling.findNear(name, suggested ? [suggested] : members.filter(isPlausible));
    const changes = near && facts.replaceOnLine(`.${name}`, `.${near.existing}`);
    return near && changes && explainMisspeltName(near, facts.place, changes);
  },
};

/** A misspelt key or property fails only later, and data may really have it, so this is never more than possible. */
const misspeltKey: Rule = {
  matches: [/KeyError: '(?<key>\w+)'$/, /Cannot read properties of undefined \(reading '(?<read>[\w$]+)'\)/],
  explain(group, facts) {
    const before = [...facts.line.matchAll(/\.([\w$]+)(?=\.([\w$]+))/g)].find(([, , read]) => read === group("read"));
    const name = group("key") || before?.[1];
    const { members } = facts;
    const near = name && !members.includes(name) ? facts.spelling.findNear(name, members) : undefined;
    const changes = near && facts.replaceOnLine(near.written, near.existing);
    if (!near || !changes) return undefined;
    const cause = `Nothing that was read sets ${name}. It may be a misspelling of ${near.existing}, which is set.`;
    const asSlip = toExplanation(cause, { text: `Use ${near.existing}.`, changes, confidence: POSSIBLE });
    return explainNearName(near, asSlip);
  },
};

const misspeltKeyword: Rule = {
  matches: [/(?<callee>\w+)(?:\.__init__)?\(\) got an unexpected keyword argument '(?<name>\w+)'/],
  explain(group, facts) {
    const code = facts.excerpts.map(({ lines }) => lines.join("\n")).join("\n");
    const [, parameters = ""] = new RegExp(`(?:def|class) ${group("callee")}\\b([\\s\\S]{0,400})`).exec(code) ?? [];
    const near = facts.spelling.findNear(group("name"), parameters.match(/\w+(?=\s*[,:=)])/g) ?? []);
    const changes = near && facts.replaceOnLine(`${near.written}=`, `${near.existing}=`);
    if (!near || !changes) return undefined;
    const cause = `${near.written} is a misspelling: the parameter of ${group("callee")} is ${near.existing}.`;
    return explainNearName(near, toExplanation(cause, { text: `Pass ${near.existing}.`, changes, confidence: LIKELY }));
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
  asks: (group) => ({ names: [group("name")] }),
  explain(group, facts) {
    const [name, fact, file] = [group("name"), facts.name(group("name")), facts.source?.path];
    if (!fact || fact.isDeclared || !file) return undefined;
    const language = file.endsWith(".go") ? "go" : file.endsWith(".java") ? "java" : undefined;
    const home = language && findStandardModule(language, name);
    if (home !== undefined) {
      const statement = language === "go" ? `import "${home && `${home}/`}${name}"` : `import ${home}.${name};`;
      return toExplanation(`${file} uses ${name} without importing it.`, {
        text: `Add ${statement}`,
        changes: [insertLines(file, fact.importLine, statement)],
        confidence: LIKELY,
      });
    }
    const near =
      facts.spelling.findNear(name, listGoMembers(group("owner"))) ?? facts.spelling.findNear(name, [fact.nearest]);
    const changes = near && facts.replaceOnLine(name, near.existing);
    return near && changes && explainMisspeltName(near, facts.place, changes);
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

function explainNameInScope(name: string, outline: Outline, facts: Facts): Explanation | undefined {
  const self = outline.path.endsWith(".py") ? "self" : "this";
  const isMember = facts.source?.lines.some((line) => line.includes(`${self}.${name} =`));
  const near = isMember ? undefined : findNearestVisible(name, outline, facts);
  const meant = isMember ? `${self}.${name}` : near?.existing;
  const changes = meant && facts.renameUses(outline, name, meant);
  if (!meant || !changes || changes.length === 0) return undefined;
  if (near) return explainMisspeltName(near, facts.place, changes);
  return toExplanation(`${name} is a member, and is used without ${self}.`, {
    text: `Use ${meant}.`,
    changes,
    confidence: LIKELY,
  });
}

/** Ordinary words are often close to built-in names, as `data` is to `Date`, so a built-in must pass stricter tests. */
function findNearestVisible(name: string, { visible, declared }: Outline, facts: Facts): NearName | undefined {
  const isPlausible = (other: string): boolean =>
    declared.includes(other) || (other[0] === name[0] && `${other}s` !== name);
  return facts.spelling.findNear(name, visible.filter(isPlausible));
}

function explainMissingImport(name: string, outline: Outline, facts: Facts): Explanation | undefined {
  const isPython = outline.path.endsWith(".py");
  const own = facts.definition(name);
  const module = facts.package(name);
  const isModule = facts.line.includes(`${name}.`) && (module?.isStandard || module?.installedIn.length);
  // `datetime.now()` is the class, and `datetime.datetime` the module.
  const isClass =
    name === "datetime" && /datetime(?:\(|\.(?:now|utcnow|today|strptime|from\w+|combine)\b)/.test(facts.line);
  const from = own?.specifier ?? (isClass ? name : findStandardModule(isPython ? "python" : "node", name));
  if (from === undefined && !isModule) return undefined;
  // For a common word such as `count`, a typo of a name in scope is likelier than a missing import.
  const near = own?.specifier && /^[a-z]+$/.test(name) && facts.spelling.findNear(name, outline.declared);
  if (near && near.difference !== "different") return undefined;

  const whole = module?.isStandard && !isPython ? `node:${name}` : name;
  const statement = isPython
    ? `${from ? `from ${from} ` : ""}import ${name}`
    : writeJavascriptImport(from ? `{ ${name} }` : name, from ?? whole, outline, facts);
  const cause = `${outline.path} uses ${name} without importing it${own?.specifier ? ` from ${own.path}` : ""}.`;
  return toExplanation(cause, {
    text: `Add ${statement}`,
    changes: [insertLines(outline.path, outline.importLine, statement)],
    confidence: own?.specifier || isModule ? CERTAIN : LIKELY,
  });
}

function writeJavascriptImport(binding: string, from: string, outline: Outline, facts: Facts): string {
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
