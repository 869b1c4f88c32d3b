import type { Change } from "../../core/fixes/change.ts";
import type { Import, Outline } from "../../core/protocol/evidence.ts";
import { type Facts, replacingAt, respecifying } from "./facts.ts";
import { offerNear } from "./misspelling.ts";
import { CERTAIN, type Finding, finding, LIKELY, type Rule } from "./rule.ts";

interface Wrong {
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
  asks: (clue) => ({ names: [clue("name")] }),
  explain(clue, facts) {
    const name = clue("name");
    const fits = ({ imported, local }: Import["names"][number]): boolean => imported === name || local === name;
    const { outline, found } =
      facts.importWhere(({ names, exports }) =>
        names.some((each) => fits(each) && exports?.includes(each.imported) === false),
      ) ?? {};
    const binding = found?.names.find(fits);
    if (!outline || !found?.exports || !binding) return undefined;
    const wrong = { outline, found, exports: found.exports, ...binding };
    return (
      defaultOrNamed(wrong, facts) ?? notExported(wrong, facts) ?? misspelt(wrong, facts) ?? elsewhere(wrong, facts)
    );
  },
};

export const IMPORTED_NAME_RULES = [missingExport];

function defaultOrNamed({ outline, found, exports, imported, local }: Wrong, facts: Facts): Finding | undefined {
  const at = { file: outline.path, line: found.line };
  const rebinding = (pattern: RegExp, replacement: string): Change[] | undefined => {
    const [old] = pattern.exec(facts.lineAt(at.file, at.line) ?? "") ?? [];
    return old && found.names.length === 1 ? [replacingAt(at, old, replacement)] : undefined;
  };
  if ((imported === "default" || imported === "*") && exports.includes(local)) {
    return finding(`${found.file} exports ${local} by name, and it is imported as the default or the whole module.`, {
      text: "Import it by name, in braces.",
      changes: rebinding(/(?<=^\s*(?:import|const|let|var) )[\w$]+(?= from| =)/, `{ ${local} }`),
      confidence: CERTAIN,
    });
  }
  const isDefault =
    exports.includes("default") &&
    (exports.length === 1 || /export default/.test(facts.definition(imported)?.lines[0] ?? ""));
  if (!isDefault || outline.system !== "esm") return undefined;
  return finding(`${found.file} has it as its default export, and ${imported} is imported by name.`, {
    text: "Import the default, without braces.",
    changes: rebinding(/\{[^}]*\}/, local),
    confidence: facts.definition(imported) ? CERTAIN : LIKELY,
  });
}

function notExported({ found, imported }: Wrong, facts: Facts): Finding | undefined {
  const definition = facts.definition(imported);
  const [declaration = ""] = definition?.lines ?? [];
  if (
    !definition ||
    definition.path !== found.file ||
    !/^(?:async )?(?:function|class|const|let|interface|type|enum)\b/.test(declaration)
  )
    return undefined;
  const at = { file: definition.path, line: definition.startLine };
  return finding(`${found.file} declares ${imported} but does not export it.`, {
    text: found.system === "esm" ? "Export it." : "Add it to module.exports.",
    changes: found.system === "esm" ? [replacingAt(at, declaration, `export ${declaration}`)] : undefined,
    confidence: CERTAIN,
  });
}

function misspelt({ outline, found, exports, imported, local }: Wrong, facts: Facts): Finding | undefined {
  const near = facts.definition(imported)?.specifier ? undefined : facts.spelling.findNear(imported, exports);
  if (!near) return undefined;
  const meant = near.existing;
  const uses = local === imported ? facts.renaming(outline, imported, meant) : [];
  const asSlip = finding(`${outline.path} imports ${imported}, but what ${found.file} exports is ${meant}.`, {
    text: `Use the name ${meant}.`,
    changes: [
      replacingAt({ file: outline.path, line: found.line }, imported, meant),
      ...uses.filter(({ line }) => line !== found.line),
    ],
    confidence: CERTAIN,
  });
  return offerNear(near, asSlip);
}

function elsewhere({ outline, found, imported }: Wrong, facts: Facts): Finding | undefined {
  const { path, specifier } = facts.definition(imported) ?? {};
  if (!specifier) return undefined;
  return finding(`${imported} is defined in ${path}, not in ${found.file}.`, {
    text: `Import it from ${specifier}.`,
    changes: found.names.length === 1 ? [respecifying(outline, found, specifier)] : undefined,
    confidence: LIKELY,
  });
}
