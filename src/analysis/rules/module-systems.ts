import type { Change } from "../../core/fixes/change.ts";
import { type Facts, inserting, replacingAt } from "./facts.ts";
import { CERTAIN, finding, LIKELY, POSSIBLE, type Proposal, type Rule } from "./rule.ts";

const REQUIRE =
  /^(?:const|let|var) (?<binding>[\w$]+|\{[^}]*\}) = require\((?<from>(?<quote>["'])[^"']+\k<quote>)\)(?<end>;?)$/;
const IMPORT = /^import (?:(?:\* as )?(?<binding>[\w$]+|\{[^}]*\}) from )?(?<from>["'][^"']+["'])(?<end>;?)$/;

const requireInEsm: Rule = {
  matches: [/require is not defined(?: in ES module scope)?/],
  asks: () => ({ names: ["require"] }),
  explain(_, facts) {
    const { outline } = facts;
    if (!outline || !isEsm(facts)) return undefined;
    const imports = outline.uses.map(({ line }) => asImport(outline.path, line, facts));
    const converted = imports.every((change) => change !== undefined) && imports.length > 0 ? imports : undefined;
    const shim = ['import { createRequire } from "node:module";', "const require = createRequire(import.meta.url);"];
    const first = Math.min(outline.importLine, ...outline.uses.map(({ line }) => line));
    return finding(
      `${whyEsm(facts)}, so it has no require().`,
      converted && { text: "Use import instead.", changes: converted, confidence: CERTAIN },
      {
        text: "Make a require for this file with createRequire.",
        changes: [inserting(outline.path, first, ...shim)],
        confidence: LIKELY,
      },
    );
  },
};

const dirnameInEsm: Rule = {
  matches: [/(?<name>__(?:dir|file)name) is not defined/],
  asks: () => ({ names: ["__dirname", "__filename"] }),
  explain(clue, facts) {
    if (!facts.outline || !isEsm(facts)) return undefined;
    const { outline } = facts;
    return finding(`${whyEsm(facts)}, so it has no ${clue("name")}.`, {
      text: "Use import.meta.dirname and import.meta.filename, which Node has from 20.11. Before that, use fileURLToPath(import.meta.url).",
      changes: ["dirname", "filename"].flatMap((name) => facts.renaming(outline, `__${name}`, `import.meta.${name}`)),
      confidence: CERTAIN,
    });
  },
};

const exportsInEsm: Rule = {
  matches: [/\b(?:module|exports) is not defined in ES module scope/],
  explain(_, facts) {
    const [old, name] = /^(?:module\.)?exports(?:\.([\w$]+))? = /.exec(facts.line) ?? [];
    const isList = /= \{[\w$, ]*\};?$/.test(facts.line) && !name;
    const isSameName = name && facts.line.replace(/;$/, "") === `${old}${name}`;
    const changes = isSameName
      ? facts.replacing(`${old}${name}`, `export { ${name} }`)
      : old && facts.replacing(old, name ? `export const ${name} = ` : isList ? "export " : "export default ");
    return finding(
      `${whyEsm(facts)}, so it has no module.exports.`,
      { text: "Use export instead.", changes: changes || undefined, confidence: LIKELY },
      { text: "Or keep it CommonJS: rename it to .cjs, and the paths that lead to it.", confidence: POSSIBLE },
    );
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
    const [manifest] = facts.manifests("npm");
    const isCjs = source.path.endsWith(".cjs");
    const why = isCjs
      ? "its name ends in .cjs"
      : `${manifest?.path ?? "no package.json"} ${manifest?.moduleType ? 'says "type": "commonjs"' : `${manifest ? "does not say" : "says"} "type": "module"`}`;

    const lines = source.lines.map((text, index) => ({ file: source.path, line: source.startLine + index, text }));
    const statements = lines.filter(({ text }) => /^(?:import|export)\b/.test(text));
    const required = statements.map((at) => asRequire(at));
    const isMixed =
      isCjs ||
      lines.some(({ text }) => /\brequire\(|\bmodule\.exports\b/.test(text)) ||
      outline?.imports.some(({ system }) => system === "commonjs");
    const toRequire: Proposal | undefined = required.every((change) => change !== undefined)
      ? { text: "Use require, as CommonJS does.", changes: required, confidence: isMixed ? CERTAIN : POSSIBLE }
      : undefined;
    const typeChange: Change | undefined =
      manifest &&
      (manifest.moduleType
        ? { file: manifest.path, old_string: `"${manifest.moduleType}"`, new_string: '"module"' }
        : { file: manifest.path, line: 1, old_string: "{", new_string: '{\n  "type": "module",' });
    return finding(
      `${source.path} uses ES module syntax, but Node loads it as CommonJS: ${why}.`,
      toRequire,
      !isCjs &&
        typeChange && {
          text: 'Make the package an ES module with "type": "module". Any .js file in it that uses require must then change too.',
          changes: [typeChange],
          confidence: isMixed ? POSSIBLE : LIKELY,
        },
      { text: "Rename the file to .mjs.", confidence: POSSIBLE },
    );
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
    return finding(
      `${facts.place} loads ${from} with require(), but it is an ES module that only import can load here.`,
      {
        text: `Load it with a dynamic import, ${dynamic}, inside an async function. Or make this file an ES module.`,
        changes: isInAsync ? facts.replacing(call, dynamic) : undefined,
        confidence: LIKELY,
      },
    );
  },
};

const namedFromCommonJs: Rule = {
  matches: [
    /Named export '(?<name>[\w$]+)' not found\. The requested module '(?<specifier>[^']+)' is a CommonJS module/,
  ],
  explain(clue, facts) {
    const { binding, from, end } = IMPORT.exec(facts.line)?.groups ?? {};
    const whole = `${
      clue("specifier")
        .replace(/\.\w+$/, "")
        .match(/[A-Za-z]\w*$/)?.[0] ?? "imported"
    }Module`;
    const destructured = `import ${whole} from ${from}${end}\nconst ${binding?.replaceAll(" as ", ": ")} = ${whole}${end}`;
    return finding(
      `${clue("specifier")} is CommonJS, and Node cannot see ${clue("name")} among its exports without running it.`,
      {
        text: "Import its default, and take the names from that.",
        changes: binding?.startsWith("{") ? facts.replacing(facts.line, destructured) : undefined,
        confidence: LIKELY,
      },
    );
  },
};

const jsonImport: Rule = {
  matches: [/Module "file:.*\/(?<name>[^/]+\.json)" needs an import (?:attribute|assertion)/],
  asks: (clue) => ({ literals: [clue("name")] }),
  explain(clue, facts) {
    const changes = facts.mentions(clue("name")).flatMap((at) => {
      const from = IMPORT.exec(at.text)?.groups?.from;
      return from ? replacingAt(at, from, `${from} with { type: "json" }`) : [];
    });
    const cause = `An ES module imports ${clue("name")} without saying that it is JSON.`;
    return changes.length > 0
      ? finding(cause, { text: 'Add with { type: "json" }.', changes, confidence: CERTAIN })
      : undefined;
  },
};

export const MODULE_SYSTEM_RULES = [
  requireInEsm,
  dirnameInEsm,
  exportsInEsm,
  esmInCommonJs,
  requireOfEsm,
  namedFromCommonJs,
  jsonImport,
];

/** A browser says "require is not defined" too, for another reason. */
function isEsm({ request, outline }: Facts): boolean {
  return (
    /ES module scope|file:\/\//.test(request.text) || (outline?.system === "esm" && !/https?:\/\//.test(request.text))
  );
}

function whyEsm(facts: Facts): string {
  const file = facts.source?.path ?? "The file";
  const [manifest] = facts.manifests("npm");
  if (/\.m[jt]s$/.test(file)) return `${file} is an ES module by its extension`;
  return manifest?.moduleType === "module"
    ? `${file} is an ES module, since ${manifest.path} says "type": "module"`
    : `${file} is loaded as an ES module`;
}

function asImport(file: string, line: number, facts: Facts): Change | undefined {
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
  return replacingAt(
    { file, line },
    text,
    `import ${clause} from ${target}${isJson ? ' with { type: "json" }' : ""}${end}`,
  );
}

function asRequire(at: { file: string; line: number; text: string }): Change | undefined {
  const { binding, from, end } = IMPORT.exec(at.text)?.groups ?? {};
  const declaration = binding ? `const ${binding.replaceAll(" as ", ": ")} = ` : "";
  return from ? replacingAt(at, at.text, `${declaration}require(${from})${end}`) : undefined;
}
