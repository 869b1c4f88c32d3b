import type { Context, MiddlewareHandler, Next } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { randomHex } from "../../../core/ids.ts";
import type { User, UserWorkspace } from "../../../core/principal.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env } from "../../http/env.ts";
import { discardBody, MAX_FORM_BYTES, readForm } from "../../http/request-body.ts";
import { seal, secretsMatch } from "../../services/auth/seal.ts";
import { throttleAddress } from "../../services/auth/throttle.ts";
import {
  endSession,
  findSessionUser,
  SESSION_PREFIX,
  SESSION_SECONDS,
  startSession,
} from "../../services/sign-in/sessions.ts";
import { dropBasePath, getBasePath, isPlainHttp, moveToBasePath } from "./browser-path.ts";
import { parseFields } from "./fields.ts";
import { sendOnce } from "./send-once.ts";

export interface PageEnv {
  Bindings: Env;
  Variables: {
    requestId: string;
    user: User | undefined;
    /** The secret of the user's session, as this request leaves it. */
    session: string | undefined;
    /** The workspace whose page this is. */
    workspace: UserWorkspace | undefined;
    /** The CSRF token, which every form sends back. */
    formToken: string;
    /** What a POST sent. It has passed the checks against forgery. */
    form: URLSearchParams;
    /** The long fields of a POST from one of our pages, even one that is out of date. */
    written: string[] | undefined;
  };
}
export type PageContext = Context<PageEnv>;

/** A form in which people write at length. If it is refused, the error page shows what its `fields` held. */
export interface LongForm {
  fields: string[];
  maxBytes: number;
}

const SESSION = "dejabug_session";
/** A visitor who has not signed in has a cookie too, to tie their forms to. It is stored nowhere. */
const GUEST = "guest_";

const OUT_OF_DATE =
  "This form is out of date, or came from another site. Go back, reload the page and try again. It needs cookies.";

const HEADERS = {
  // No form-action: browsers apply it to the redirect after a form, which is how consent returns to its client.
  "Content-Security-Policy":
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'",
  "X-Frame-Options": "DENY",
  "X-Content-Type-Options": "nosniff",
  // Some addresses hold a secret. With no-referrer, browsers would send our own forms with `Origin: null`.
  "Referrer-Policy": "same-origin",
  "Cache-Control": "no-store",
};

/** Middleware for every page: sets security headers, throttles, finds the session's user, and lets a POST act once, if it is no forgery. */
export const preparePage: MiddlewareHandler<PageEnv> = (c, next) => loadSession(c, next);

/** `preparePage`, for a group of pages that has a long form. */
export function preparePageWith(longForm: LongForm): MiddlewareHandler<PageEnv> {
  return (c, next) => loadSession(c, next, longForm);
}

export function setPageHeaders(c: PageContext): void {
  for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
}

export async function signIn(c: PageContext, user: User): Promise<void> {
  await endCurrentSession(c);
  const session = await startSession(c.env, user);
  c.set("session", session);
  cookie(c, SESSION).set(session, SESSION_SECONDS);
}

export async function signOut(c: PageContext): Promise<void> {
  await endCurrentSession(c);
  c.set("session", undefined);
  cookie(c, SESSION).clear();
}

export function readField(c: PageContext, name: string): string {
  return c.var.form.get(name) ?? "";
}

export function parseQuery<Schema extends z.ZodObject>(schema: Schema, c: PageContext): z.output<Schema> {
  return parseFields(schema, new URL(c.req.url).searchParams);
}

export function parseForm<Schema extends z.ZodObject>(schema: Schema, c: PageContext): z.output<Schema> {
  return parseFields(schema, c.var.form);
}

export function currentPath(c: PageContext): string {
  const { pathname, search } = new URL(c.req.url);
  return dropBasePath(pathname) + search;
}

export function askToSignIn(c: PageContext, next = currentPath(c)): Response {
  return redirectTo(c, `/sign-in?${new URLSearchParams({ next })}`);
}

/** Only ever to a page of this gateway, whatever `path` says. 303, because a 307 would post the form again. */
export function redirectTo(c: PageContext, path: string): Response {
  const origin = getGatewayOrigin(c);
  const url = URL.parse(path, origin);
  const page = url?.href.startsWith(`${origin}/`) ? url.href.slice(origin.length) : "/";
  return c.redirect(origin + getBasePath(c) + dropBasePath(page), 303);
}

export function cookie(
  c: PageContext,
  name: string,
): { get(): string | undefined; set(value: string, seconds: number): void; clear(): void } {
  // `__Host-` keeps a sibling subdomain from planting one. Lax, because a client's link here is a visit from elsewhere.
  const prefix = isPlainHttp(c) ? undefined : "host";
  const options = { path: `${getBasePath(c)}/`, httpOnly: true, sameSite: "Lax", prefix } as const;
  return {
    get: () => (prefix ? getCookie(c, name, prefix) : getCookie(c, name)),
    set: (value, maxAge) => setCookie(c, name, value, { ...options, maxAge }),
    clear: () => void deleteCookie(c, name, options),
  };
}

async function loadSession(c: PageContext, next: Next, longForm?: LongForm): Promise<Response | undefined> {
  setPageHeaders(c);
  const moved = moveToBasePath(c);
  if (moved) return discardBody(c.req.raw).then(() => moved);
  await throttleAddress(c, "page");

  const sent = await readSessionCookie(c);
  const session = sent || GUEST + randomHex(40);
  // Not on a POST: another site's comes without our cookie, and must not get to replace it.
  if (!sent && c.req.method !== "POST") cookie(c, SESSION).set(session, SESSION_SECONDS);
  c.set("formToken", seal(c.env.DEJABUG_SECRET, "form", session));
  if (c.req.method !== "POST") return serveSession(c, session, next);

  c.set("form", await readOwnForm(c, longForm));
  // A tab from an earlier session has that session's token. Its Origin shows as well that it is ours.
  if (c.req.path === "/sign-out" && c.req.header("Origin")) return serveSession(c, session, next);
  return sendOnce(c, sent, () => {
    if (!secretsMatch(readField(c, "form_token"), c.var.formToken)) throw new Failure("forbidden", OUT_OF_DATE);
    return serveSession(c, session, next);
  });
}

/** Over plain HTTP, 0.2.0's cookie went to every port of the host. Any local server may have it, so its session is ended. */
async function readSessionCookie(c: PageContext): Promise<string | undefined> {
  const sent = cookie(c, SESSION).get();
  if (!sent || !isPlainHttp(c) || sent.startsWith(SESSION_PREFIX) || sent.startsWith(GUEST)) return sent;
  await endSession(c.env, sent);
  deleteCookie(c, SESSION, { path: "/" });
  return undefined;
}

async function serveSession(c: PageContext, session: string, next: Next): Promise<undefined> {
  if (!session.startsWith(GUEST)) {
    c.set("user", await findSessionUser(c.env, session));
    if (c.var.user) c.set("session", session);
    // A redirect to the sign-in page would lose what they wrote.
    else if (c.var.written?.length) throw new Failure("unauthorized", "You are no longer signed in.");
  }
  await next();
}

async function endCurrentSession(c: PageContext): Promise<void> {
  if (c.var.session) await endSession(c.env, c.var.session);
}

async function readOwnForm(c: PageContext, longForm: LongForm | undefined): Promise<URLSearchParams> {
  const form = await readForm(c.req.raw, longForm?.maxBytes).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    const limit = `${(longForm?.maxBytes ?? MAX_FORM_BYTES) / 1024} KB`;
    throw new Failure("too_large", `What you entered is too large: the limit is ${limit}. Go back and shorten it.`);
  });
  if (c.req.header("Origin") === getGatewayOrigin(c)) {
    const written = longForm?.fields.flatMap((name) => form?.get(name) || []);
    c.set("written", written);
  }
  const isFromHere = (c.req.header("Origin") ?? getGatewayOrigin(c)) === getGatewayOrigin(c);
  if (form && isFromHere) return form;
  throw new Failure("forbidden", OUT_OF_DATE);
}
