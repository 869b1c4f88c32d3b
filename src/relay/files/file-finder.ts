import { posix } from "node:path";
import { Failure } from "../../core/failure.ts";
import { isAbsolutePath } from "../../core/projects/checkout.ts";
import type { Root } from "../root.ts";
import { locate } from "./read-grant.ts";

/** Turns a path as an error spells it into one of the project's files. */
export class FileFinder {
  readonly #root: Root;
  readonly #cwd: string;

  /** `cwd` is where the failing command ran, relative to the root. */
  constructor(root: Root, cwd: string) {
    this.#root = root;
    this.#cwd = cwd;
  }

  async find(spelling: string): Promise<string> {
    if (this.#cwd && !isAbsolutePath(spelling)) {
      try {
        return (await locate(this.#root, posix.join(this.#cwd, spelling))).path;
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    }
    return (await locate(this.#root, spelling)).path;
  }
}
