import type { Change } from "../../core/fixes/change.ts";
import type { Import, Outline } from "../../core/protocol/evidence.ts";
import { type Facts, replaceAt, replaceSpecifier } from "./facts.ts";
import { explainNearName } from "./misspelling.ts";
import { CERTAIN, type Explanation, LIKELY, type Rule, toExplanation } from "./rule.ts";

interface BadImport {
  outline: Outline;
  found: Import;
  exports: string[];
  imported: string;
  local: string;
}

/** A name is imported from one of the project's files, which does not export it. */
const missingExport: Rule = {
  matches: [
    /does not provide an export named '(?<name>[\w$]+)'/,
    /No matching export in .* for import "(?<name>[\w$]+)"/,
    /"(?<name>[\w$]+)" is not exported by/,
    /(?:has no exported member(?: named)?|TS2459: .* declares) '(?<name>[\w$]+)'/,
    /has no (?<name>default) export/,
    /Named export '(?<name>[\w$]+)' not found/,
    /cannot import name '(?<name>\w+)' from '/,
    // CommonJS and test runners import undefined without a word, and fail at the call.
    /TypeError: (?:\(0\s*,\s*\S+\.)?(?<name>[\w$]+)\)? is not a (?:function|constructor)/,
  ],
  asks: (group) => ({ names: [group("name")] }),
  explain(group, facts) {
    const name = group("name");
    const fits = ({ imported, local }: Import["names"][number]): boolean => imported === name || local === name;
    const { outline, found } =
      facts.findImport(({ names, exports }) =>
        names.some((each) => fits(each) && exports?.includes(each.imported) === false),
      ) ?? {};
    const binding = found?.names.find(fits);
    if (!outline || !found?.exports || !binding) return undefined;
    const wrong = { outline, found, exports: found.exports, ...binding };
    return (
      explainDefault(wrong, facts) ??
      explainNotExported(wrong, facts) ??
      explainTypo(wrong, facts) ??
      explainWrongFile(wrong, facts)
    );
  },
};

export const IMPORTED_NAME_RULES = [missingExport];

function explainDefault(wrong: BadImport, facts: Facts): Explanation | undefined {
  const { outline, found, exports, imported, local } = wrong;
  const at = { file: outline.path, line: found.line };
  const replaceBinding = (pattern: RegExp, replacement: string): Change[] | undefined => {
    const [old] = pattern.exec(facts.lineAt(at.file, at.line) ?? "") ?? [];
    return old && found.names.length === 1 ? [replaceAt(at, old, replacement)] : undefined;
  };
  if ((imported === "default" || imported === "*") && exports.includes(local)) {
    const cause = `${found.file} exports ${local} by name, and it is imported as the default or the whole module.`;
    const changes = replaceBinding(/(?<=^\s*(?:import|const|let|var) )[\w$]+(?= from| =)/, `{ ${local} }`);
    return toExplanation(cause, { text: "Import it by name, in braces.", changes, confidence: CERTAIN });
  }
  const isDefault =
    exports.includes("default") &&
    (exports.length === 1 || /export default/.test(facts.definition(imported)?.lines[0] ?? ""));
  if (!isDefault || outline.system !== "esm") return undefined;
  return toExplanation(`${found.file} has it as its default export, and ${imported} is imported by name.`, {
    text: "Import the default, without braces.",
    changes: replaceBinding(/\{[^}]*\}/, local),
    confidence: facts.definition(imported) ? CERTAIN : LIKELY,
  });
}

function explainNotExported({ found, imported }: BadImport, facts: Facts): Explanation | undefined {
  const definition = facts.definition(imported);
  const [declaration = ""] = definition?.lines ?? [];
  const isExportable = /^(?:async )?(?:function|class|const|let|interface|type|enum)\b/.test(declaration);
  if (!definition || definition.path !== found.file || !isExportable) return undefined;
  const at = { file: definition.path, line: definition.startLine };
  return toExplanation(`${found.file} declares ${imported} but does not export it.`, {
    text: found.system === "esm" ? "Export it." : "Add it to module.exports.",
    changes: found.system === "esm" ? [replaceAt(at, declaration, `export ${declaration}`)] : undefined,
    confidence: CERTAIN,
  });
}

function explainTypo({ outline, found, exports, imported, local }: BadImport, facts: Facts): Explanation | undefined {
  const near = facts.definition(imported)?.specifier ? undefined : facts.spelling.findNear(imported, exports);
  if (!near) return undefined;
  const meant = near.existing;
  const uses = local === imported ? facts.renameUses(outline, imported, meant) : [];
  const asSlip = toExplanation(`${outline.path} imports ${imported}, but what ${found.file} exports is ${meant}.`, {
    text: `Use the name ${meant}.`,
    changes: [
      replaceAt({ file: outline.path, line: found.line }, imported, meant),
      ...uses.filter(({ line }) => line !== found.line),
    ],
    confidence: CERTAIN,
  });
  return explainNearName(near, asSlip);
}

function explainWrongFile({ outline, found, imported }: BadImport, facts: Facts): Explanation | undefined {
  const { path, specifier } = facts.definition(imported) ?? {};
  if (!specifier) return undefined;
  return toExplanation(`${imported} is defined in ${path}, not in ${found.file}.`, {
    text: `Import it from ${specifier}.`,
    changes: found.names.length === 1 ? [replaceSpecifier(outline, found, specifier)] : undefined,
    confidence: LIKELY,
  });
}
