import { basename } from "node:path";
import { speltOut } from "../../core/text/printable.ts";
import type { Root } from "../../relay/root.ts";
import { type Format, styled } from "../terminal.ts";

/** Prints what is done in one of `roots`, a line at a time. Where there are several, each line says in which. */
export function feedOf(roots: Root[], { json }: Format): (root: Root, line: string) => void {
  const names = roots.map(({ path }) => basename(path));
  const labelOf = ({ path }: Root): string => speltOut(new Set(names).size < names.length ? path : basename(path));
  const width = Math.max(...roots.map((root) => labelOf(root).length));

  return (root, line) => {
    const now = new Date();
    if (json) return console.log(JSON.stringify({ time: now, root: root.path, message: speltOut(line) }));
    const label = roots.length > 1 ? `${styled("bold", labelOf(root).padEnd(width))}  ` : "";
    console.log(`${styled("dim", now.toTimeString().slice(0, 8))} ${label}${speltOut(line)}`);
  };
}
