import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/python";
import { listAncestors } from "../../instruments/languages/trees.ts";
import { type SourceFunction, spanLines } from "../source-function.ts";

const SCOPE = /^(?:Function|Class)Definition$/;
/** Such a definition only declares types. */
const OVERLOAD = /^\s*@(?:\w+\.)?overload\b/m;

export function listFunctions(_path: string, saved: string): SourceFunction[] {
  const text = saved.replaceAll("\r\n", "\n");
  const lineAt = (offset: number): number => text.slice(0, offset).split("\n").length;
  const readName = (node: SyntaxNode): string => {
    const name = node.getChild("VariableName");
    return name ? text.slice(name.from, name.to) : "";
  };
  const found: SourceFunction[] = [];
  parser.parse(text).iterate({
    enter({ node }) {
      if (node.name !== "FunctionDefinition") return;
      if (node.parent?.name === "DecoratedStatement" && OVERLOAD.test(text.slice(node.parent.from, node.from))) return;
      const scopes = listAncestors(node).filter(({ name }) => SCOPE.test(name));
      const line = lineAt(node.from);
      const length = text.slice(node.from, node.to).trimEnd().split("\n").length;
      found.push(spanLines(scopes.reverse().map(readName), line, line + length - 1));
    },
  });
  return found;
}
