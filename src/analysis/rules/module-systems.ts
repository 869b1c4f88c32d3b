import type { Change } from "../../core/fixes/change.ts";
import type { Excerpt } from "../../core/protocol/evidence.ts";
import { type Facts, insertLines, type Line, listLines, replaceAt } from "./facts.ts";
import { CERTAIN, type Explanation, LIKELY, POSSIBLE, type Proposal, type Rule, toExplanation } from "./rule.ts";

const REQUIRE =
  /^(?:const|let|var) (?<binding>[\w$]+|\{[^}]*\}) = require\((?<from>(?<quote>["'])[^"']+\k<quote>)\)(?<end>;?)$/;
const IMPORT = /^import (?:(?:\* as )?(?<binding>[\w$]+|\{[^}]*\}) from )?(?<from>["'][^"']+["'])(?<end>;?)$/;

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

/** A file that is written in one module system, and loaded as the other. */
export const PACKAGE_TYPE_RULES = [exportsInEsm, importOfCommonJs, esmInCommonJs, topLevelAwait];

const requireInEsm: Rule = {
  matches: [/require is not defined(?: in ES module scope)?/],
  asks: () => ({ names: ["require"] }),
  explain(_, facts) {
    const { outline } = facts;
    if (!outline || !isEsm(facts)) return undefined;
    const imports = outline.uses.map(({ line }) => convertToImport(outline.path, line, facts));
    const converted = imports.every((change) => change !== undefined) && imports.length > 0 ? imports : undefined;
    const shim = ['import { createRequire } from "node:module";', "const require = createRequire(import.meta.url);"];
    const first = Math.min(outline.importLine, ...outline.uses.map(({ line }) => line));
    return toExplanation(
      `${explainWhyEsm(facts)}, so it has no require().`,
      converted && { text: "Use import instead.", changes: converted, confidence: CERTAIN },
      {
        text: "Make a require for this file with createRequire.",
        changes: [insertLines(outline.path, first, ...shim)],
        confidence: LIKELY,
      },
    );
  },
};

const dirnameInEsm: Rule = {
  matches: [/(?<name>__(?:dir|file)name) is not defined/],
  asks: () => ({ names: ["__dirname", "__filename"] }),
  explain(group, facts) {
    if (!facts.outline || !isEsm(facts)) return undefined;
    const { outline } = facts;
    return toExplanation(`${explainWhyEsm(facts)}, so it has no ${group("name")}.`, {
      text: "Use import.meta.dirname and import.meta.filename, which Node has from 20.11. Before that, use fileURLToPath(import.meta.url).",
      changes: ["dirname", "filename"].flatMap((name) => facts.renameUses(outline, `__${name}`, `import.meta.${name}`)),
      confidence: CERTAIN,
    });
  },
};

const requireOfEsm: Rule = {
  matches: [/require\(\) of ES Module/, /require\(\) cannot be used on an ESM graph/],
  explain(_, facts) {
    const [call, from] = /require\((["'][^"']+["'])\)/.exec(facts.line) ?? [];
    if (!call || !facts.source) return undefined;
    const above = facts.source.lines.slice(0, (facts.source.failingLine ?? 0) - facts.source.startLine);
    const isInAsync =
      /^\s/.test(facts.line) && /\basync\b/.test(above.findLast((line) => /\bfunction\b|=>/.test(line)) ?? "");
    const dynamic = facts.line.includes(`${call}.`) ? `(await import(${from}))` : `await import(${from})`;
    const cause = `${facts.place} loads ${from} with require(), but it is an ES module that only import can load here.`;
    return toExplanation(cause, {
      text: `Load it with a dynamic import, ${dynamic}, inside an async function. Or make this file an ES module.`,
      changes: isInAsync ? facts.replaceOnLine(call, dynamic) : undefined,
      confidence: LIKELY,
    });
  },
};

const namedFromCommonJs: Rule = {
  matches: [
    /Named export '(?<name>[\w$]+)' not found\. The requested module '(?<specifier>[^']+)' is a CommonJS module/,
  ],
  explain(group, facts) {
    const { binding, from, end } = IMPORT.exec(facts.line)?.groups ?? {};
    const stem = group("specifier").replace(/\.\w+$/, "");
    const whole = `${stem.match(/[A-Za-z]\w*$/)?.[0] ?? "imported"}Module`;
    const destructured = `import ${whole} from ${from}${end}\nconst ${binding?.replaceAll(" as ", ": ")} = ${whole}${end}`;
    const cause = `${group("specifier")} is CommonJS, and Node cannot see ${group("name")} among its exports without running it.`;
    return toExplanation(cause, {
      text: "Import its default, and take the names from that.",
      changes: binding?.startsWith("{") ? facts.replaceOnLine(facts.line, destructured) : undefined,
      confidence: LIKELY,
    });
  },
};

const jsonImport: Rule = {
  matches: [/Module "file:.*\/(?<name>[^/]+\.json)" needs an import (?:attribute|assertion)/],
  asks: (group) => ({ literals: [group("name")] }),
  explain(group, facts) {
    const changes = facts.mentions(group("name")).flatMap((at) => {
      const from = IMPORT.exec(at.text)?.groups?.from;
      return from ? replaceAt(at, from, `${from} with { type: "json" }`) : [];
    });
    const cause = `An ES module imports ${group("name")} without saying that it is JSON.`;
    return changes.length > 0
      ? toExplanation(cause, { text: 'Add with { type: "json" }.', changes, confidence: CERTAIN })
      : undefined;
  },
};

export const MODULE_SYSTEM_RULES = [requireInEsm, dirnameInEsm, requireOfEsm, namedFromCommonJs, jsonImport];

/** A browser says "require is not defined" too, for another reason. */
function isEsm({ request, outline }: Facts): boolean {
  return (
    /ES module scope|file:\/\//.test(request.text) || (outline?.system === "esm" && !/https?:\/\//.test(request.text))
  );
}

function explainWhyEsm(facts: Facts, file = facts.source?.path ?? "The file"): string {
  const [manifest] = facts.manifests("npm");
  if (/\.m[jt]s$/.test(file)) return `${file} is an ES module by its extension`;
  return manifest?.moduleType === "module"
    ? `${file} is an ES module, since ${manifest.path} says "type": "module"`
    : `${file} is loaded as an ES module`;
}

function convertToImport(file: string, line: number, facts: Facts): Change | undefined {
  const text = facts.lineAt(file, line) ?? "";
  const { binding, from, quote, end } = REQUIRE.exec(text)?.groups ?? {};
  const found = facts.outline?.imports.find((each) => each.line === line);
  if (!binding || !found) return undefined;
  // Whether a package has named exports is not known, and a project file in CommonJS is no longer that.
  const isSafe =
    found.specifier.startsWith("node:") ||
    found.file !== undefined ||
    !binding.startsWith("{") ||
    /^(?:fs|path|os|crypto|url|util|http|events|child_process)\b/.test(found.specifier);
  const isJson = found.file?.endsWith(".json");
  if (!isSafe || (isJson && binding.startsWith("{"))) return undefined;
  const isNamespace = !binding.startsWith("{") && found.system === "esm" && !found.exports?.includes("default");
  const clause = isNamespace ? `* as ${binding}` : binding.replace(/\s*:\s*/g, " as ");
  const target = found.corrected ? `${quote}${found.corrected}${quote}` : from;
  const attributes = isJson ? ' with { type: "json" }' : "";
  return replaceAt({ file, line }, text, `import ${clause} from ${target}${attributes}${end}`);
}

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
