import { posix } from "node:path";
import { unescape as decoded } from "node:querystring";
import { Failure, type FailureCode, getErrorMessage } from "../../core/failure.ts";
import { listFiles } from "../files/list-files.ts";
import { readGranted } from "../files/read-grant.ts";
import type { Root } from "../root.ts";

/** What Vite, Next, Nuxt and webpack serve beside the app: any file by its path, their sources, and an editor. */
const DEV_SERVER_PATHS = /^(?:@fs|@id|__inspect|__open-in-editor|__nextjs_.*|__nuxt_devtools__|webpack-dev-server)$/i;
/** No such file, a folder, or a file that only its size keeps from being read. */
const HARMLESS: FailureCode[] = ["not_found", "invalid_argument", "too_large"];
const MAX_NAME_BYTES = 255;
const MAX_PACKAGES = 200;

/** Returns the reason why an address may not be opened, or undefined if it may. */
export type UrlCheck = (url: string) => Promise<string | undefined>;

/** A dev server serves the project's files, so an address that names one is held to the read rules. */
export async function createUrlCheck(root: Root): Promise<UrlCheck> {
  const manifests = (await listFiles(root)).filter((path) => posix.basename(path) === "package.json");
  // The server's own root is not known, but is nearly always one of these.
  const folders = [...new Set([".", ...manifests.slice(0, MAX_PACKAGES).map(posix.dirname)])];

  return async (url) => {
    const names = decoded(new URL(url).pathname).split(/[/\\]/);
    if (names.some((name) => name === ".." || DEV_SERVER_PATHS.test(name)))
      return "That address is a dev server's way to files or to an editor, and no page of the app.";
    const paths = listServedFiles(names).flatMap((file) => folders.map((folder) => posix.join(folder, file)));
    for (const path of paths) {
      const refusal = await readGranted(root, path).then(() => undefined, toRefusal);
      if (refusal) return refusal;
    }
    return undefined;
  };
}

/** An unexpected error also blocks the address, since the check could not be made. */
function toRefusal(error: unknown): string | undefined {
  return error instanceof Failure && HARMLESS.includes(error.code) ? undefined : getErrorMessage(error);
}

/** A bare name is taken for a route, such as /settings/credentials. `load` refuses it if a file answers. */
function listServedFiles(names: string[]): string[] {
  const path = posix.join(".", ...names);
  // The home page is the app, even where a build writes it.
  if (path === "." || path === "index.html") return [];
  if (names.some((name) => Buffer.byteLength(`${name}.html`) > MAX_NAME_BYTES)) return [];
  const last = names.at(-1);
  if (!last || last === ".") return [`${path}/index.html`];
  return last.includes(".") ? [path, `${path}.html`] : [`${path}.html`];
}
