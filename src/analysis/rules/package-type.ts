import type { Change } from "../../core/fixes/change.ts";
import type { Excerpt } from "../../core/protocol/evidence.ts";
import { type Facts, type Line, listLines, replaceAt } from "./facts.ts";
import { explainWhyEsm, IMPORT } from "./module-systems.ts";
import { CERTAIN, type Explanation, LIKELY, POSSIBLE, type Proposal, type Rule, toExplanation } from "./rule.ts";

// A file that is written in one module system, and loaded as the other.

const EXPORT = /^(?:module\.)?exports(?:\.(?<name>[\w$]+))? = (?<value>.*?);?$/;

const exportsInEsm: Rule = {
  matches: [/\b(?:module|exports) is not defined in ES module scope/],
  explain: (_, facts) => facts.source && explainCommonJsExports(facts.source, false, facts),
};

const importOfCommonJs: Rule = {
  matches: [/The requested module '(?<specifier>[^']+\.js)' does not provide an export named '(?<name>[\w$]+)'/],
  explain(group, facts) {
    const { found } = facts.findImport(({ specifier }) => specifier === group("specifier")) ?? {};
    const file = facts.evidence.definitions?.find(({ path }) => path === found?.file);
    const isMisloaded = found?.system === "commonjs" && facts.manifests("npm")[0]?.moduleType === "module";
    return file && isMisloaded ? explainCommonJsExports(file, group("name") === "default", facts) : undefined;
  },
};

const esmInCommonJs: Rule = {
  matches: [
    /Cannot use import statement outside a module/,
    /Unexpected token 'export'/,
    /Cannot use 'import\.meta' outside a module/,
  ],
  explain(_, facts) {
    const { source, outline } = facts;
    // A test runner or TypeScript has settings of its own for this.
    if (!source || !/\.c?js$/.test(source.path) || /Jest encountered|node_modules\/jest/.test(facts.request.text))
      return undefined;
    const lines = listLines(source);
    const required = lines.filter(({ text }) => /^(?:import|export)\b/.test(text)).map(convertToRequire);
    const isMixed =
      source.path.endsWith(".cjs") ||
      lines.some(({ text }) => /\brequire\(|\bmodule\.exports\b/.test(text)) ||
      outline?.imports.some(({ system }) => system === "commonjs");
    return toExplanation(
      `${source.path} uses ES module syntax, but Node loads it as CommonJS: ${explainWhyCommonJs(source.path, facts)}.`,
      required.length > 0 &&
        required.every((change) => change !== undefined) && {
          text: "Use require, as CommonJS does.",
          changes: required,
          confidence: isMixed ? CERTAIN : POSSIBLE,
        },
      proposeModuleType(source.path, isMixed ? POSSIBLE : LIKELY, facts),
      { text: "Rename the file to .mjs.", confidence: POSSIBLE },
    );
  },
};

const topLevelAwait: Rule = {
  matches: [
    /Top-level await is currently not supported with the "cjs" output format/,
    /await is only valid in async functions and the top level bodies of modules/,
  ],
  explain(_, facts) {
    // An indented await is in a function that lacks `async`.
    if (!facts.source || !/^\S/.test(facts.line)) return undefined;
    const { path, lines } = facts.source;
    return toExplanation(
      `${path} has a top-level await, which only an ES module may, and is loaded as CommonJS: ${explainWhyCommonJs(path, facts)}.`,
      proposeModuleType(path, lines.some((line) => /\brequire\(/.test(line)) ? POSSIBLE : LIKELY, facts),
      { text: "Or move that code into an async function, and call it.", confidence: POSSIBLE },
    );
  },
};

export const PACKAGE_TYPE_RULES = [exportsInEsm, importOfCommonJs, esmInCommonJs, topLevelAwait];

function explainCommonJsExports(file: Excerpt, wantsDefault: boolean, facts: Facts): Explanation {
  const changes = listLines(file).flatMap((at) => {
    const { name, value } = EXPORT.exec(at.text)?.groups ?? {};
    if (value === undefined) return [];
    const isList = /^\{[\w$, ]*\}$/.test(value) && !wantsDefault;
    const namedExport = name === value ? `export { ${name} }` : `export const ${name} = ${value}`;
    return replaceAt(at, at.text.replace(/;$/, ""), name ? namedExport : `export ${isList ? "" : "default "}${value}`);
  });
  return toExplanation(
    `${explainWhyEsm(facts, file.path)}, but it is written as CommonJS, with module.exports.`,
    { text: "Use export instead.", changes, confidence: LIKELY },
    { text: "Or keep it CommonJS: rename it to .cjs, and the paths that lead to it.", confidence: POSSIBLE },
  );
}

function explainWhyCommonJs(file: string, facts: Facts): string {
  const [manifest] = facts.manifests("npm");
  if (/\.c[jt]s$/.test(file)) return "its extension says so";
  if (!manifest) return 'no package.json says "type": "module"';
  return `${manifest.path} ${manifest.moduleType ? `says "type": "${manifest.moduleType}"` : 'does not say "type": "module"'}`;
}

function proposeModuleType(file: string, confidence: number, facts: Facts): Proposal | undefined {
  const [manifest] = facts.manifests("npm");
  if (!manifest || /\.c[jt]s$/.test(file)) return undefined;
  const change: Change = manifest.moduleType
    ? { file: manifest.path, old_string: `"${manifest.moduleType}"`, new_string: '"module"' }
    : { file: manifest.path, line: 1, old_string: "{", new_string: '{\n  "type": "module",' };
  const text =
    'Make the package an ES module with "type": "module". Any .js file in it that uses require must then change too.';
  return { text, changes: [change], confidence };
}

function convertToRequire(at: Line): Change | undefined {
  const { binding, from, end } = IMPORT.exec(at.text)?.groups ?? {};
  const declaration = binding ? `const ${binding.replaceAll(" as ", ": ")} = ` : "";
  return from ? replaceAt(at, at.text, `${declaration}require(${from})${end}`) : undefined;
}
