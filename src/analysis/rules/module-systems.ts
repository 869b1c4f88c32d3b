import type { Change } from "../../core/fixes/change.ts";
import { type Facts, insertLines, replaceAt } from "./facts.ts";
import { CERTAIN, LIKELY, type Rule, toExplanation } from "./rule.ts";

const REQUIRE =
  /^(?:const|let|var) (?<binding>[\w$]+|\{[^}]*\}) = require\((?<from>(?<quote>["'])[^"']+\k<quote>)\)(?<end>;?)$/;
export const IMPORT = /^import (?:(?:\* as )?(?<binding>[\w$]+|\{[^}]*\}) from )?(?<from>["'][^"']+["'])(?<end>;?)$/;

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
    return toExplanation(
      `${facts.place} loads ${from} with require(), but it is an ES module that only import can load here.`,
      {
        text: `Load it with a dynamic import, ${dynamic}, inside an async function. Or make this file an ES module.`,
        changes: isInAsync ? facts.replaceOnLine(call, dynamic) : undefined,
        confidence: LIKELY,
      },
    );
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
    return toExplanation(
      `${group("specifier")} is CommonJS, and Node cannot see ${group("name")} among its exports without running it.`,
      {
        text: "Import its default, and take the names from that.",
        changes: binding?.startsWith("{") ? facts.replaceOnLine(facts.line, destructured) : undefined,
        confidence: LIKELY,
      },
    );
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

export function explainWhyEsm(facts: Facts, file = facts.source?.path ?? "The file"): string {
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
  return replaceAt(
    { file, line },
    text,
    `import ${clause} from ${target}${isJson ? ' with { type: "json" }' : ""}${end}`,
  );
}
