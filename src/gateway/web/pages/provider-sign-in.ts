import { Hono } from "hono";
import { AuthorizationResponseError, ResponseBodyError } from "oauth4webapi";
import * as z from "zod";
import { digest } from "../../../core/digest.ts";
import { Failure, messageOf } from "../../../core/failure.ts";
import { randomHex } from "../../../core/ids.ts";
import { parseJson } from "../../../core/json.ts";
import { shorten } from "../../../core/text/printable.ts";
import { findInvitation } from "../../../db/teams.ts";
import { originOf } from "../../http/addresses.ts";
import { seal, secretsMatch } from "../../services/auth/seal.ts";
import { linkAccount, matchAccount } from "../../services/sign-in/match-account.ts";
import { providersOf } from "../../services/sign-in/providers/index.ts";
import type { Attempt, Provider } from "../../services/sign-in/providers/provider.ts";
import { cookie, field, goTo, type PageContext, type PageEnv, signIn, visit } from "./visit.ts";

const ATTEMPT = "dejabug_attempt";
/** A cookie of its own, because an authorization request can fill one. */
const NEXT = "dejabug_next";
const ATTEMPT_SECONDS = 15 * 60;

const Started = z.object({ seed: z.string(), link: z.boolean() });

export const providerPages = new Hono<PageEnv>();

providerPages.post("/sign-in/:provider", visit, async (c) => {
  const provider = providerOf(c);
  const started = { seed: randomHex(40), link: field(c, "link") !== "" };
  const url = await provider.authorizationUrl(attemptOf(c, provider, started)).catch(failedAt(provider));
  cookie(c, ATTEMPT).set(JSON.stringify(started), ATTEMPT_SECONDS);
  cookie(c, NEXT).set(field(c, "next"), ATTEMPT_SECONDS);
  return c.redirect(url.href, 303);
});

providerPages.get("/sign-in/:provider/callback", visit, async (c) => {
  const provider = providerOf(c);
  const callback = new URL(c.req.url).searchParams;
  const started = parseJson(Started, cookie(c, ATTEMPT).get() ?? "");
  const attempt = started && attemptOf(c, provider, started);
  if (!attempt || !secretsMatch(callback.get("state") ?? "", attempt.state)) {
    throw new Failure("forbidden", "This sign-in took too long, or began in another browser. Start it again.");
  }
  const next = cookie(c, NEXT).get() ?? "/";
  for (const name of [ATTEMPT, NEXT]) cookie(c, name).clear();
  if (callback.get("error") === "access_denied") return goTo(c, next);

  const profile = await provider.identify(callback, attempt).catch(failedAt(provider));
  if (started.link && c.var.user) {
    await linkAccount(c.env, c.var.user, profile);
  } else {
    const secret = /^\/invitations\/(\w+)$/.exec(next)?.[1];
    const invitation = secret ? await findInvitation(c.env, { hash: digest(secret) }) : undefined;
    await signIn(c, await matchAccount(c.env, profile, invitation?.email));
  }
  return goTo(c, next);
});

/** Derived from the session too, so an attempt is good only for the visitor who began it, and for what they began. */
function attemptOf(c: PageContext, { id }: Provider, { seed, link }: z.infer<typeof Started>): Attempt {
  const derive = (part: string): string =>
    seal(c.env.DEJABUG_SECRET, "provider-flow", JSON.stringify([part, id, c.var.formToken, seed, link]));
  const redirectUri = `${originOf(c)}/sign-in/${id}/callback`;
  return { redirectUri, state: derive("state"), nonce: derive("nonce"), verifier: derive("verifier") };
}

function providerOf(c: PageContext): Provider {
  const provider = providersOf(c.env).find(({ id }) => id === c.req.param("provider"));
  if (!provider) throw new Failure("not_found", "This gateway has no such way to sign in.");
  return provider;
}

function failedAt({ name }: Provider): (error: unknown) => never {
  return (error) => {
    const isRefusal = error instanceof ResponseBodyError || error instanceof AuthorizationResponseError;
    const why = shorten(isRefusal ? error.error : messageOf(error), 200);
    throw new Failure("unavailable", `Signing in with ${name} failed (${why}). Try again, or tell the operator.`);
  };
}
