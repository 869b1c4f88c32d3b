import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { escapeRegExp } from "../../core/patterns.ts";
import { type Root, relativeInside } from "../root.ts";

/** Turns paths of the real tree into those of its copy. */
export class Relocation {
  /** The folder that is copied: the whole repository, where the root is one part of it. */
  readonly real: string;
  readonly copy: string;
  /** Each way to spell a real folder, and that folder in the copy. */
  readonly folders: ReadonlyMap<string, string>;
  readonly #mention: RegExp;

  constructor(root: Root, copy: string) {
    this.real = root.repository ?? root.path;
    this.copy = copy;
    this.folders = new Map([
      [root.typedPath, join(copy, relativeInside(this.real, root.path) ?? "")],
      [this.real, copy],
    ]);
    // With a project in /app, `-I/app` names it, and `./app` and `/apple` do not.
    const spellings = [...this.folders.keys()].map(escapeRegExp).join("|");
    this.#mention = new RegExp(`(?<=^|[^\\w.~})-]|(?:^|\\W)-[A-Za-z])(?:${spellings})(?![\\w.-])`, "g");
  }

  movePath(path: string): string {
    for (const [real, copy] of this.folders) {
      const inner = relativeInside(real, path);
      if (inner !== undefined) return join(copy, inner);
    }
    return path;
  }

  moveText(text: string): string {
    return text.replace(this.#mention, (real) => this.folders.get(real) ?? real);
  }

  /** A file that a tool wrote, such as a script's `#!` line, a .pth file or CMake's cache. Binary files stay as they are. */
  moveContent(content: Buffer): Buffer {
    const isNamed = [...this.folders.keys()].some((real) => content.includes(real));
    return isNamed && !content.includes(0) && isUtf8(content)
      ? Buffer.from(this.moveText(content.toString()))
      : content;
  }
}
