import { posix } from "node:path";
import { unescape as decoded } from "node:querystring";
import { Failure, type FailureCode, getErrorMessage } from "../../core/failure.ts";
import type { Checkout } from "../checkout.ts";
import { listFiles } from "../files/list-files.ts";
import { readGranted } from "../files/read-grant.ts";
import { quoteWords } from "../grants/command-line.ts";
import { parseOrigin } from "../grants/origins.ts";
import type { Root } from "../root.ts";

/** As in `localhost:3000/cart`, which would otherwise read as a scheme. */
const HOST_AND_PORT = /^(?:[\w.-]+|\[[\da-f:]+\]):\d+(?:[/?#]|$)/i;

/** A page that may be opened, and where it may lead. */
export interface Destination {
  url: string;
  /** Identifies the page across runs of the dev server, whose port may change. */
  page: string;
  origins: string[];
  checkUrl: UrlCheck;
  root: string;
}

export async function resolveDestination({ root, grants, served }: Checkout, asked = ""): Promise<Destination> {
  const listed = await grants.origins();
  const origins = [...new Set([...(served?.origins() ?? []), ...listed])];
  const home = served?.url() ?? (!served && listed.length === 1 ? listed[0] : undefined);
  const address = HOST_AND_PORT.test(asked) ? `http://${asked}` : asked;
  if (!URL.canParse(address, home)) throw explainMissingAddress(address, origins, served !== undefined);

  const url = new URL(address, home);
  const origin = parseOrigin(url.href);
  if (!origin) throw new Failure("refused", "The browser opens only http and https pages.");
  if (!origins.includes(origin)) {
    const others = origins.length > 0 ? ` It may open ${origins.join(", ")}.` : "";
    throw new Failure("refused", `The browser may not open ${origin}.${others} ${howToAllow(origin, root.path)}`);
  }
  const checkUrl = await createUrlCheck(root);
  const objection = await checkUrl(url.href);
  if (objection) throw new Failure("refused", `The browser may not open that. ${objection}`);
  const isServed = origin === parseOrigin(served?.url() ?? "");
  const page = (isServed ? "" : origin) + url.pathname + url.search + url.hash;
  return { url: url.href, page, origins, checkUrl, root: root.path };
}

export function howToAllow(origin: string, root: string): string {
  const word = quoteWords(origin);
  return `Only the user can allow it, with \`dejabug allow --origin ${word}\` in ${root}, or by starting the relay with --allow-origin ${word}`;
}

function explainMissingAddress(address: string, origins: string[], isServing: boolean): Failure {
  if (/^[a-z]+:|^\/\//i.test(address)) {
    return new Failure("invalid_argument", "url is neither a path nor an address such as http://localhost:3000/cart.");
  }
  if (origins.length > 0) return new Failure("invalid_argument", `Pass a whole url, in one of ${origins.join(", ")}.`);
  if (isServing) return new Failure("unavailable", "The dev server is not listening yet. debug_capture shows why.");
  return new Failure(
    "not_found",
    "No page is being served. The user can start the dev server as `dejabug serve -- npm run dev`, or list a running one with `dejabug allow --origin http://localhost:3000`.",
  );
}

/** What Vite, Next, Nuxt and webpack serve beside the app: any file by its path, their sources, and an editor. */
const DEV_SERVER_PATHS = /^(?:@fs|@id|__inspect|__open-in-editor|__nextjs_.*|__nuxt_devtools__|webpack-dev-server)$/i;
/** No such file, a folder, or a file that only its size keeps from being read. */
const HARMLESS: FailureCode[] = ["not_found", "invalid_argument", "too_large"];
const MAX_NAME_BYTES = 255;
const MAX_PACKAGES = 200;

/** Returns the reason why an address may not be opened, or undefined if it may. */
type UrlCheck = (url: string) => Promise<string | undefined>;

/** A dev server serves the project's files, so an address that names one is held to the read rules. */
async function createUrlCheck(root: Root): Promise<UrlCheck> {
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
