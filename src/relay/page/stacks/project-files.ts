import { isAbsolute, posix } from "node:path";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import { toResult } from "../../../core/failure.ts";
import { decodeText } from "../../../core/text/decode.ts";
import { splitLines } from "../../../core/text/lines.ts";
import { findOwnPath } from "../../debug/own-code.ts";
import { groupByName } from "../../files/file-finder.ts";
import { listFiles } from "../../files/list-files.ts";
import { locate, readListed } from "../../files/read-grant.ts";
import { isSecretPath } from "../../files/secret-files.ts";
import type { Root } from "../../root.ts";

const LIST_MS = 2_000;
const MAX_COMPARED = 20;

export interface FoundFile {
  path: string;
  isOwn: boolean;
}

/** Finds the file that a dev server means. Its paths start from a root of its own, and perhaps with a base. */
export class ProjectFiles {
  readonly #root: Root;
  #listing: { at: number; byName: Promise<Map<string, string[]>> } | undefined;

  constructor(root: Root) {
    this.#root = root;
  }

  /** `content` is the file's text as the server had it, which tells files of the same name apart. */
  async find(spelling: string, content?: string): Promise<FoundFile | undefined> {
    const path = spelling.replace(/^.*?\/@fs(?:\/(?=[A-Za-z]:))?/, "");
    const dependency = /(?:^|\/)(node_modules\/(?!.*\/node_modules\/).*)/.exec(path)?.[1];
    if (dependency) return { path: dependency, isOwn: false };
    if (isAbsolute(path)) {
      const own = findOwnPath(this.#root, path);
      if (own && (await toResult(() => locate(this.#root, own))).ok) return { path: own, isOwn: true };
      if (path !== spelling) return undefined;
    }
    const best = await this.#bestMatch(posix.normalize(path).replace(/^(?:\.{0,2}\/)+/, ""), content);
    return best === undefined ? undefined : { path: best, isOwn: !isDependency(best) };
  }

  /** Trimmed. None, if the relay may not read the file. */
  readLines(path: string): Promise<string[]> {
    return readListed(this.#root, path).then(
      (bytes) => trimmedLines(decodeText(bytes)),
      () => [],
    );
  }

  async #bestMatch(path: string, content: string | undefined): Promise<string | undefined> {
    const wanted = path.split("/").reverse();
    const sameName = (await this.#byName()).get(posix.basename(path).normalize()) ?? [];
    const candidates = sameName.flatMap((file) => {
      if (isSecretPath(file)) return [];
      const names = file.split("/").reverse();
      const differing = wanted.findIndex((name, depth) => name !== names[depth]);
      return { file, shared: differing < 0 ? wanted.length : differing };
    });
    const most = candidates.reduce((best, { shared }) => Math.max(best, shared), 0);
    const matches = candidates.filter(({ shared }) => shared === most).map(({ file }) => file);
    const isWhole = most === wanted.length;
    if (isWhole && matches.length === 1) return matches[0];
    if (content === undefined) return matches.find((file) => file === path);

    const served = trimmedLines(content).filter(Boolean);
    const compared = await Promise.all(
      matches.slice(0, MAX_COMPARED).map(async (file) => {
        const lines = new Set((await this.readLines(file)).filter(Boolean));
        const common = new Set(served.filter((line) => lines.has(line))).size;
        return { file, likeness: common / Math.max(1, lines.size, new Set(served).size) };
      }),
    );
    const [best] = compared.sort((a, b) => b.likeness - a.likeness);
    return best && best.likeness >= (isWhole ? Number.MIN_VALUE : 0.5) ? best.file : undefined;
  }

  #byName(): Promise<Map<string, string[]>> {
    if (!this.#listing || performance.now() - this.#listing.at > LIST_MS)
      this.#listing = { at: performance.now(), byName: listFiles(this.#root).then(groupByName, () => new Map()) };
    return this.#listing.byName;
  }
}

export function trimmedLines(text: string): string[] {
  return splitLines(text).map((line) => line.trim());
}
