import { Failure } from "../../core/failure.ts";
import type { Checkout } from "../checkout.ts";
import { quoteWords } from "../grants/command-line.ts";
import { parseOrigin } from "../grants/origins.ts";
import { createUrlCheck, type UrlCheck } from "./served-files.ts";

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
  if (!URL.canParse(address, home)) throw noAddress(address, origins, served !== undefined);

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

function noAddress(address: string, origins: string[], isServing: boolean): Failure {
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
