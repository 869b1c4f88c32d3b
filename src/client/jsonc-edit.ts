import { applyEdits, createScanner, findNodeAtLocation, type JSONPath, modify, parseTree } from "jsonc-parser";

/** Sets a value, or with undefined removes it. */
export type Edit = [path: JSONPath, value: unknown];

/** Changes one setting in JSON text, and leaves its comments and line ends alone. */
export function applyEdit(text: string, [path, value]: Edit): string {
  if (value === undefined) return without(text, path);
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const start = parseTree(text) ? text : `${text.trim() && text + eol}{}${eol}`;
  return applyEdits(start, modify(start, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2, eol } }));
}

/** The library's own removal takes the comments on either side too, and can leave a comma on its own. */
function without(text: string, path: JSONPath): string {
  const tree = parseTree(text);
  const property = tree && findNodeAtLocation(tree, path)?.parent;
  if (!property) return text;

  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const end = property.offset + property.length;
  const comma = commaAfter(text, end) ?? (previous && commaAfter(text, previous.offset + previous.length));
  // Blanked, so that no offset moves.
  const blanked = comma === undefined ? text : `${text.slice(0, comma)} ${text.slice(comma + 1)}`;
  const [before, after] = [blanked.slice(0, property.offset), blanked.slice(end)];
  const hadItsOwnLine = /\n[ \t]*$/.test(before) && /^[ \t]*\r?\n/.test(after);
  return hadItsOwnLine ? before.trimEnd() + after.replace(/^[ \t]*/, "") : before + after;
}

function commaAfter(text: string, offset: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
